/* The SSH port. */
#pragma once

#include "base/net/url.h"

/* Returns a socket that does not block, or -1. A port of 0 is replaced by the one chosen. */
int listener_bind(struct endpoint *endpoint, struct error *err);

/* Returns a socket set up for relaying and gives its IP address to the caller; or -1 and errno. */
int listener_accept(int listener, char **address);

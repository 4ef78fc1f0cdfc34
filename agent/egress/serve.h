/* The proxy's own process, which reads all that a sandbox sends to the agent. It holds no key and
 * no privilege, and however busy it is kept, the agent's loop is not. */
#pragma once

#include "base/error.h"

enum {
    PROXY_MOST_CLIENTS = 256, /* any more wait in the listen queue */
    PROXY_UID = 60998,        /* its user and group id, if the agent is root */
};

/* Serves until the agent goes. Returns only false, if it was not started by one. */
bool proxy_serve(struct error *err);

/* The portal as a running server. One thread does sockets and TLS; the pool does the rest. */
#pragma once

#include "base/net/url.h"
#include "portal/portal.h"

struct server;

/* Opens the store and listens. Port 0 takes any free one. */
struct server *server_start(const struct portal *portal, const char *listen, struct error *err);

/* Where it listens, as https://HOST:PORT. */
const char *server_url(const struct server *server);

/* Serves until SIGINT or SIGTERM. */
void server_run(struct server *server);

/* Finishes the work that was accepted, and frees the server. */
void server_stop(struct server *server);

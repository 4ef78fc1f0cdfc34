/* The listening socket. It accepts while there are descriptors, less a reserve for files. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct evhttp;
struct event_base;
struct listener;

/* The listener's connections go to `http`. Port 0 takes any free one. */
struct listener *listener_open(struct event_base *base, struct evhttp *http, const char *listen,
                               struct error *err);

/* Gives up the port. Callers are refused from then on, and so know that nothing was done. */
void listener_shut(struct listener *listener);

/* Only once it has been shut. */
void listener_free(struct listener *listener);

/* As https://HOST:PORT. */
const char *listener_url(const struct listener *listener);

/* How many connections the process has descriptors for. */
size_t listener_room(const struct listener *listener);

/* Call it for each accepted connection. Accepts are capped for each turn of the loop, so that a
 * flood holds up no request and the connections that it displaces are closed in time. */
void listener_note_accept(struct listener *listener);

/* Call it every second, with the number of open connections. It works out the room anew. */
void listener_review(struct listener *listener, size_t open);

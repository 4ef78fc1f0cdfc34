/* The portal's port. It accepts for as long as there are descriptors, and keeps some for files. */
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

/* Only once `http` has been freed. */
void listener_free(struct listener *listener);

/* As https://HOST:PORT. */
const char *listener_url(const struct listener *listener);

/* How many connections the process has descriptors for. */
size_t listener_room(const struct listener *listener);

/* Call it whenever the number of open connections changes. A few more than `wanted` are accepted,
 * and then no more until those that had to make way for them have closed. */
void listener_count(struct listener *listener, size_t open, size_t wanted);

/* Call it every second. It finds out whether there are descriptors again. */
void listener_review(struct listener *listener);

/* A request on its way from the socket, through the pool, and back. */
#pragma once

#include "portal/server/long_polls.h"
#include "portal/server/rate_limit.h"
#include "portal/server/refusals.h"
#include "portal/server/wire.h"

#include <stdatomic.h>

#define STOPPING "the portal is stopping"

/* What the exchanges of one server share. */
struct service {
    const struct portal *portal;
    struct pool *pool;
    struct scheduler *scheduler;
    struct refusals *refusals;
    struct limiter *limiter;
    struct monitor *monitor;
    struct stream *streams;
    struct long_polls *polls; /* NULL once it is stopping */
    size_t exchanges;         /* that have yet to be answered */
    atomic_bool stopping;
};

/* Answers the request once the pool has run its call. Takes over the call. */
void exchange_start(struct service *service, struct evhttp_request *request, struct call *call);

/* Answers with the error of a call that has already run. Takes over the call. */
void exchange_fail(struct service *service, struct evhttp_request *request, struct call *call,
                   const struct error *err);

/* The lane for a call that only reads. One with a filter may take long. */
enum lane reading_lane(const struct call *call);

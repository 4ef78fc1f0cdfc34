/* Health and metrics. The API's listener serves health; that of `metrics_listen` serves both. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/jobs/pool.h"
#include "portal/server/tls.h"

#include <openssl/ssl.h>

struct connections;
struct evhttp_request;
struct monitor;

/* Fails only if it cannot listen. `tls` holds the certificate that is served. */
struct monitor *monitor_start(struct event_base *base, struct pool *pool,
                              const struct portal *portal, struct tls *tls,
                              const struct connections *connections, struct error *err);

/* After pool_stop, and before the loop turns again. */
void monitor_free(struct monitor *monitor);

/* Takes over the call. */
void monitor_answer_health(struct monitor *monitor, struct evhttp_request *request,
                           struct call *call);

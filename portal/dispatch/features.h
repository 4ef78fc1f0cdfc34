/* All that the framework knows of the features. portal/features.c fills it in, and the framework
 * finds it in `struct portal`. Every member is required. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/jobs/pool.h"

struct periodic_job;
struct workers;

struct features {
    const struct route *const *routes;      /* tables, as router_new takes them */
    const struct periodic_job *const *jobs; /* NULL ends them */

    /* Sets *id, which the caller frees, to the staff record that a card is mapped to, or NULL. */
    bool (*find_card)(struct store *store, const char *fingerprint, char **id, struct error *err);
    /* May refuse a call that has been authorized, before its handler runs. */
    bool (*admit)(const struct call *call, struct error *err);

    /* What a call leaves in the store before its reply is sent. `contact_is_due` is asked in the
     * transaction of each call that succeeds, and `failure_handler_for` on the event loop's thread;
     * it may return NULL. The others run on the writer. */
    bool (*contact_is_due)(const struct call *call);
    route_handler *note_contact;
    failure_handler *(*failure_handler_for)(const struct call *call, const struct error *failure);
    bool (*log_refusal)(struct store *store, const json_t *refusal, struct error *err);

    /* Threads outside the pool. `touched` holds the topics that a commit changed. */
    struct workers *(*start_workers)(const struct portal *portal, struct pool *pool);
    void (*wake_workers)(struct workers *workers, const struct strlist *touched);
    void (*stop_workers)(struct workers *workers);

    /* The metrics that are looked up for each scrape, as in portal/metrics/gauges.h. */
    bool (*store_gauges)(const struct portal *portal, struct store *store, struct buf *out,
                         struct error *err);
    void (*process_gauges)(const struct portal *portal, int64_t started, const X509 *served,
                           const X509 *sign_in, struct buf *out);
};

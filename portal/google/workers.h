/* The threads that work with Google, one for each job. They reach the store only through the
 * pool, in short transactions between their calls, so a slow Google holds up nothing else. */
#pragma once

#include "portal/google/client.h"
#include "portal/jobs/pool.h"
#include "portal/portal.h"

struct worker_context {
    const struct portal *portal;
    struct pool *pool;
    struct client *client;
    struct quota *log_quota;
};

/* Does what is due, and sets the delay until the next round. After a failure, the delay grows with
 * the number of failures in a row. */
typedef bool round_fn(const struct worker_context *worker, int64_t *rest, struct error *err);
round_fn provision_round, power_round, billing_round, logs_round;

/* The actor of what the workers do. */
#define BY_PORTAL (&(const struct actor){.name = "portal"})

struct workers;

/* Returns NULL for a portal without Google Cloud. The other two functions accept that. */
struct workers *google_workers_start(const struct portal *portal, struct pool *pool);
/* Wakes the workers whose topic a commit has touched. */
void google_workers_wake(struct workers *workers, const struct strlist *touched);
/* Drops the calls that are under way. The pool must still be running. */
void google_workers_stop(struct workers *workers);

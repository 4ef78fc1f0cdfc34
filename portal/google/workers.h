/* The threads that work with Google, one for each job. They reach the store only through the
 * pool, in short transactions between their calls, so a slow Google holds up nothing else. */
#pragma once

#include "portal/google/client.h"
#include "portal/jobs/pool.h"
#include "portal/portal.h"

struct worker_kit {
    const struct portal *portal;
    struct pool *pool;
    struct client *client;
    struct quota *log_quota;
};

/* Does what is due, and sets how long to rest. A failure brings the next round sooner or later, by
 * how many came before it. */
typedef bool round_fn(const struct worker_kit *kit, int64_t *rest, struct error *err);
round_fn provision_round, power_round, billing_round, logs_round;

/* The actor of what the crew does. */
#define BY_PORTAL (&(const struct actor){.name = "portal"})

struct workers;

/* NULL for a portal without Google Cloud, which the other two take. */
struct workers *google_workers_start(const struct portal *portal, struct pool *pool);
/* Takes the pool's news of a commit. */
void google_workers_wake(struct workers *workers, const struct strlist *touched);
/* Drops the calls that are under way. The pool must still be running. */
void google_workers_stop(struct workers *workers);

/* What a job of the crew works with. */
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

/* Work that the portal does by itself, over and over. A round of a chore is a chain of steps, each
 * a plain function that the pool runs on the lane that the step before it chose. */
#pragma once

#include "base/clock.h"
#include "portal/jobs/pool.h"
#include "portal/portal.h"

#include <jansson.h>

struct chore;

/* On the writer's lane, a step's changes are kept only if it returns true. A failure is logged,
 * and ends the round. */
typedef bool chore_step(struct chore *chore, struct error *err);

struct chore_kind {
    chore_step *first;
    enum lane lane;
    int64_t interval;
    const char *topic; /* optional: a commit that touches it starts a round at once */
    bool runs_last;    /* once more as the portal stops */
};

struct chore {
    const struct portal *portal;
    struct store *store; /* NULL on the outside lane */
    json_t *notes;       /* an object that lasts from round to round, but not over a restart */

    /* A step sets these two to go on, or else may set the rest before the next round. */
    chore_step *next;
    enum lane lane;
    int64_t rest;
};

/* Sets the next step, and returns true. */
static inline bool chore_then(struct chore *chore, enum lane lane, chore_step *next)
{
    chore->lane = lane;
    chore->next = next;
    return true;
}

/* portal/jobs/disk_and_clock.c, portal/spend/jobs.c, portal/jobs/webhook.c and
 * portal/vms/heartbeats.c */
extern const struct chore_kind watch_chore, spend_review_chore, spend_sweep_chore, webhook_chore,
    pulses_chore;

/* portal/jobs/retention.c */
extern const struct chore_kind retention_chore, unlogged_chore;

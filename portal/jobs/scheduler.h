/* Running the portal's chores from the event loop. */
#pragma once

#include "portal/jobs/job.h"

struct chores;

struct chores *chores_start(struct event_base *base, struct pool *pool,
                            const struct portal *portal);

/* Takes the pool's news of a commit. */
void chores_wake(struct chores *chores, const struct strlist *touched);

/* Calls `done` after a whole round of that chore, which starts as soon as it can. The round may
 * have failed, and then a later one makes up for it. */
typedef void chore_done_fn(void *context, const struct error *none);
void chores_follow(struct chores *chores, const struct chore_kind *kind, chore_done_fn *done,
                   void *context);

/* Submits a last checkpoint to the pool, which must still be running, and nothing after it. */
void chores_stop(struct chores *chores);
void chores_free(struct chores *chores);

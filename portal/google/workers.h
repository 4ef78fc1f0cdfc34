/* The threads that work with Google, one for each job. They reach the store only through the
 * pool, in short transactions between their calls, so a slow Google holds up nothing else. */
#pragma once

#include "portal/google/worker.h"

struct workers;

/* NULL for a portal without Google Cloud, which the other two take. */
struct workers *google_workers_start(const struct portal *portal, struct pool *pool);
/* Takes the pool's news of a commit. */
void google_workers_wake(struct workers *workers, const struct strlist *touched);
/* Drops the calls that are under way. The pool must still be running. */
void google_workers_stop(struct workers *workers);

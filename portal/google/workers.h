/* The threads that work with Google, one for each job. They reach the store only through the
 * pool, in short transactions between their calls, so a slow Google holds up nothing else. */
#pragma once

#include "portal/google/worker.h"

struct crew;

/* NULL for a portal without Google Cloud, which the other two take. */
struct crew *crew_start(const struct portal *portal, struct pool *pool);
/* Takes the pool's news of a commit. */
void crew_wake(struct crew *crew, const struct strlist *touched);
/* Drops the calls that are under way. The pool must still be running. */
void crew_stop(struct crew *crew);

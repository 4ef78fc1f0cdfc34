/* Periodic jobs: work that no request waits for. A round of one is a chain of steps. Each step is a
 * plain function, which the pool runs on the lane that the previous step chose. */
#pragma once

#include "base/clock.h"
#include "portal/jobs/pool.h"
#include "portal/portal.h"

#include <jansson.h>

struct job_state;
struct scheduler;

/* On the writer's lane, a step's changes are kept only if it returns true. A failure is logged,
 * and ends the round. */
typedef bool job_step(struct job_state *job, struct error *err);

struct periodic_job {
    job_step *first;
    enum lane lane;
    int64_t interval;
    const char *topic; /* optional: a commit that touches it starts a round at once */
    bool runs_last;    /* once more as the portal stops */
};

struct job_state {
    const struct portal *portal;
    struct store *store; /* NULL on the outside lane */
    json_t *notes;       /* an object that lasts from round to round, but not over a restart */
    job_step *next;      /* see job_then */
    enum lane lane;
    int64_t delay; /* until the next round; it starts as the interval, and a step may change it */
};

/* Sets the next step of this round, and returns true. */
static inline bool job_then(struct job_state *job, enum lane lane, job_step *next)
{
    job->lane = lane;
    job->next = next;
    return true;
}

/* Starts a round of each job. NULL ends the list. The scheduler is for the event loop's thread. */
struct scheduler *scheduler_start(struct event_base *base, struct pool *pool,
                                  const struct portal *portal,
                                  const struct periodic_job *const *jobs);

/* Starts the jobs whose topic a commit has touched. */
void scheduler_wake(struct scheduler *scheduler, const struct strlist *touched);

/* Starts a new round of the job as soon as it can, and calls `done` after it. No failure is
 * reported, because a later round makes up for one. */
void scheduler_await(struct scheduler *scheduler, const struct periodic_job *kind, done_fn *done,
                     void *context);

/* Submits the `runs_last` jobs to the pool, which must still be running, and starts no others. */
void scheduler_stop(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);

#include "portal/jobs/scheduler.h"

#include <event2/event.h>
#include <stdlib.h>

#define RETRY_AFTER (5 * SECOND)

struct runner {
    struct scheduler *scheduler;
    const struct periodic_job *kind;
    struct job_state state;
    struct job job;
    struct event *timer;
    struct error error;
    bool running;
    bool wanted;                           /* again, once this round is over */
    struct waiter *waiters, *next_waiters; /* of this round, and of the one after it */
};

struct scheduler {
    struct pool *pool;
    struct runner *runners;
    size_t count;
    bool stopping;
};

static bool run_step(void *context, struct store *store)
{
    struct runner *runner = context;
    job_step *step = runner->state.next;
    runner->state.next = NULL;
    runner->state.store = store;
    return step(&runner->state, &runner->error);
}

static void start_round(struct runner *runner)
{
    runner->wanted = runner->running;
    if (runner->running)
        return;
    runner->running = true;
    runner->waiters = runner->next_waiters;
    runner->next_waiters = NULL;
    evtimer_del(runner->timer);
    runner->state.delay = runner->kind->interval;
    runner->state.next = runner->kind->first;
    pool_submit(runner->scheduler->pool, runner->kind->lane, &runner->job);
}

static void after_step(void *context, const struct error *lost)
{
    struct runner *runner = context;
    const bool stopping = runner->scheduler->stopping;
    const bool failed = lost || runner->error.code != ERROR_NONE;
    if (failed)
        job_log_failure(lost ? lost : &runner->error);
    error_clear(&runner->error);

    /* A write that is due still goes in, or a restart would do the step before it again. */
    runner->running =
        !failed && runner->state.next && (!stopping || runner->state.lane == LANE_WRITE);
    if (!runner->running)
        waiters_release(&runner->waiters, NULL);
    const struct timeval delay = timeval_of(failed ? RETRY_AFTER : runner->state.delay);
    if (runner->running)
        pool_submit(runner->scheduler->pool, runner->state.lane, &runner->job);
    else if (runner->wanted)
        start_round(runner);
    else if (!stopping)
        evtimer_add(runner->timer, &delay);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short events, void *runner)
{
    start_round(runner);
}

struct scheduler *scheduler_start(struct event_base *base, struct pool *pool,
                                  const struct portal *portal,
                                  const struct periodic_job *const *jobs)
{
    struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
    scheduler->pool = pool;
    while (jobs[scheduler->count])
        scheduler->count++;
    scheduler->runners = xcalloc(scheduler->count, sizeof *scheduler->runners);
    for (size_t i = 0; i < scheduler->count; i++) {
        struct runner *runner = &scheduler->runners[i];
        *runner = (struct runner){scheduler,
                                  jobs[i],
                                  {portal, .notes = json_object()},
                                  {run_step, after_step, .context = runner},
                                  .timer = evtimer_new(base, on_timer, runner)};
        start_round(runner);
    }
    return scheduler;
}

void scheduler_wake(struct scheduler *scheduler, const struct strlist *touched)
{
    for (size_t i = 0; i < scheduler->count && !scheduler->stopping; i++) {
        struct runner *runner = &scheduler->runners[i];
        if (runner->kind->topic && strlist_has(touched, runner->kind->topic))
            start_round(runner);
    }
}

void scheduler_await(struct scheduler *scheduler, const struct periodic_job *kind, done_fn *done,
                     void *context)
{
    struct runner *runner = scheduler->runners;
    while (runner->kind != kind)
        runner++;
    waiters_add(&runner->next_waiters, done, context);
    start_round(runner);
}

void scheduler_stop(struct scheduler *scheduler)
{
    scheduler->stopping = true;
    for (size_t i = 0; i < scheduler->count; i++) {
        evtimer_del(scheduler->runners[i].timer);
        if (scheduler->runners[i].kind->runs_last)
            start_round(&scheduler->runners[i]);
    }
}

void scheduler_free(struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->count; i++) {
        event_free(scheduler->runners[i].timer);
        json_decref(scheduler->runners[i].state.notes);
    }
    free(scheduler->runners);
    free(scheduler);
}

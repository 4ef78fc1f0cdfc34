#include "portal/jobs/scheduler.h"

#include "portal/audit/evidence_store.h"
#include "portal/server/connection.h"
#include "portal/server/exchange.h"
#include "portal/users/import_store.h"

#include <event2/event.h>
#include <stdlib.h>

#define RETRY_AFTER (5 * SECOND)

static bool sign_log(struct chore *chore, struct error *err)
{
    chore->rest = chore->portal->settings.checkpoint_every;
    return store_keep_checkpoint(chore->store, &portal_keys(chore->portal)->serving, err);
}

static bool advance_import(struct chore *chore, struct error *err)
{
    return store_advance_people_import(chore->store, chore->portal->settings.lease, err);
}

static const struct chore_kind signing = {sign_log, LANE_WRITE, .runs_last = true};
static const struct chore_kind importing = {advance_import, LANE_WRITE, DAY,
                                            .topic = PEOPLE_IMPORT_TOPIC};

static const struct chore_kind *const kinds[] = {
    &watch_chore,   &signing,      &importing,       &spend_review_chore, &spend_sweep_chore,
    &webhook_chore, &pulses_chore, &retention_chore, &unlogged_chore};

struct follower {
    chore_done_fn *done;
    void *context;
    struct follower *next;
};

struct runner {
    struct chores *chores;
    const struct chore_kind *kind;
    struct chore chore;
    struct job job;
    struct event *timer;
    struct error error;
    bool running;
    bool wanted;                                 /* again, once this round is over */
    struct follower *followers, *next_followers; /* of this round, and of the one after it */
};

struct chores {
    struct pool *pool;
    struct runner runners[COUNT(kinds)];
    bool stopping;
};

static bool run_step(void *context, struct store *store)
{
    struct runner *runner = context;
    chore_step *step = runner->chore.next;
    runner->chore.next = NULL;
    runner->chore.store = store;
    return step(&runner->chore, &runner->error);
}

static void start_round(struct runner *runner)
{
    runner->wanted = runner->running;
    if (runner->running)
        return;
    runner->running = true;
    runner->followers = runner->next_followers;
    runner->next_followers = NULL;
    evtimer_del(runner->timer);
    runner->chore.rest = runner->kind->interval;
    runner->chore.next = runner->kind->first;
    pool_submit(runner->chores->pool, runner->kind->lane, &runner->job);
}

static void release_followers(struct runner *runner)
{
    for (struct follower *follower; (follower = runner->followers);) {
        runner->followers = follower->next;
        follower->done(follower->context, NULL);
        free(follower);
    }
}

static void after_step(void *context, const struct error *lost)
{
    struct runner *runner = context;
    const bool stopping = runner->chores->stopping;
    const bool failed = lost || runner->error.code != ERROR_NONE;
    if (failed)
        service_log(lost ? lost : &runner->error);
    error_clear(&runner->error);

    /* A write that is due still goes in, or a restart would do the step before it again. */
    runner->running =
        !failed && runner->chore.next && (!stopping || runner->chore.lane == LANE_WRITE);
    if (!runner->running)
        release_followers(runner);
    const struct timeval rest = timeval_of(failed ? RETRY_AFTER : runner->chore.rest);
    if (runner->running)
        pool_submit(runner->chores->pool, runner->chore.lane, &runner->job);
    else if (runner->wanted)
        start_round(runner);
    else if (!stopping)
        evtimer_add(runner->timer, &rest);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short events, void *runner)
{
    start_round(runner);
}

struct chores *chores_start(struct event_base *base, struct pool *pool, const struct portal *portal)
{
    struct chores *chores = xcalloc(1, sizeof *chores);
    chores->pool = pool;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        struct runner *runner = &chores->runners[i];
        *runner = (struct runner){chores,
                                  kinds[i],
                                  {portal, .notes = json_object()},
                                  {run_step, after_step, .context = runner},
                                  .timer = evtimer_new(base, on_timer, runner)};
        start_round(runner);
    }
    return chores;
}

void chores_wake(struct chores *chores, const struct strlist *touched)
{
    for (size_t i = 0; i < COUNT(kinds) && !chores->stopping; i++)
        if (kinds[i]->topic && strlist_has(touched, kinds[i]->topic))
            start_round(&chores->runners[i]);
}

void chores_follow(struct chores *chores, const struct chore_kind *kind, chore_done_fn *done,
                   void *context)
{
    struct runner *runner = chores->runners;
    while (runner->kind != kind)
        runner++;
    struct follower *follower = xcalloc(1, sizeof *follower);
    *follower = (struct follower){done, context, runner->next_followers};
    runner->next_followers = follower;
    start_round(runner);
}

void chores_stop(struct chores *chores)
{
    chores->stopping = true;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        evtimer_del(chores->runners[i].timer);
        if (kinds[i]->runs_last)
            start_round(&chores->runners[i]);
    }
}

void chores_free(struct chores *chores)
{
    for (size_t i = 0; i < COUNT(kinds); i++) {
        event_free(chores->runners[i].timer);
        json_decref(chores->runners[i].chore.notes);
    }
    free(chores);
}

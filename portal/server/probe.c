#include "portal/server/probe.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/server/connection.h"

#include <event2/event.h>
#include <stdlib.h>

#define STAYS_FRESH SECOND
#define STORE_PATIENCE (3 * SECOND)

struct asker {
    probe_answer_fn *answer;
    void *context;
    struct asker *next;
};

struct probe {
    struct pool *pool;
    const struct portal *portal;
    const struct probe_step *steps;
    struct event *deadline;
    struct asker *askers;
    char *complaint; /* as last logged */

    const struct probe_step *step; /* NULL between runs */
    struct job job;
    struct buf draft; /* these two are the pool's during a step */
    struct error step_error;
    struct error run_error;

    bool fine;
    char *text;
    int64_t fresh_until;
};

static void complain(struct probe *probe, const struct error *err)
{
    if (err->cause && !text_equal(err->cause, probe->complaint))
        LOG(ERROR, "the store failed a check", LOG_TEXT("cause", err->cause),
            LOG_TEXT("next", err->next));
    else if (!err->cause && probe->complaint)
        log_line("the store passed that check again");
    string_set(&probe->complaint, err->cause);
}

static void publish(struct probe *probe, const struct error *err, const char *text,
                    int64_t fresh_until)
{
    complain(probe, err);
    probe->fine = err->code == ERROR_NONE;
    probe->fresh_until = fresh_until;
    string_set(&probe->text, text);
    for (struct asker *asker; (asker = probe->askers); free(asker)) {
        probe->askers = asker->next;
        asker->answer(asker->context, (struct findings){probe->fine, probe->text});
    }
}

/* That stays the answer until the run has ended. */
static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *probe)
{
    AUTO_ERROR struct error late = {0};
    error_set(&late, ERROR_UNREACHABLE, "no answer in %s", clock_span_words(STORE_PATIENCE).text);
    publish(probe, &late, "", INT64_MAX);
}

static bool run_step(void *context, struct store *store)
{
    struct probe *probe = context;
    return probe->step->run(probe->portal, store, &probe->draft, &probe->step_error);
}

static void after_step(void *context, const struct error *lost)
{
    struct probe *probe = context;
    if (probe->run_error.code == ERROR_NONE)
        error_copy(&probe->run_error, lost && !probe->step_error.cause ? lost : &probe->step_error);
    error_clear(&probe->step_error);
    if ((++probe->step)->run) {
        pool_submit(probe->pool, probe->step->lane, &probe->job);
        return;
    }
    evtimer_del(probe->deadline);
    probe->step = NULL;
    publish(probe, &probe->run_error, buf_text(&probe->draft), clock_steady() + STAYS_FRESH);
    error_clear(&probe->run_error);
    buf_free(&probe->draft);
}

struct probe *probe_new(struct event_base *base, struct pool *pool, const struct portal *portal,
                        const struct probe_step *steps)
{
    struct probe *probe = xcalloc(1, sizeof *probe);
    *probe = (struct probe){pool, portal, steps, evtimer_new(base, on_deadline, probe),
                            .job = {run_step, after_step, .context = probe}};
    return probe;
}

void probe_free(struct probe *probe)
{
    event_free(probe->deadline);
    free(probe->complaint);
    free(probe->text);
    free(probe);
}

void probe_ask(struct probe *probe, probe_answer_fn *answer, void *context)
{
    if (clock_steady() < probe->fresh_until) {
        answer(context, (struct findings){probe->fine, probe->text});
        return;
    }
    struct asker *asker = xcalloc(1, sizeof *asker);
    *asker = (struct asker){answer, context, probe->askers};
    probe->askers = asker;
    if (probe->step)
        return;
    const struct timeval patience = timeval_of(STORE_PATIENCE);
    evtimer_add(probe->deadline, &patience);
    probe->step = probe->steps;
    pool_submit(probe->pool, probe->step->lane, &probe->job);
}

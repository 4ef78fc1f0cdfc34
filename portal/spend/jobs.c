/* Watching budgets as estimates come in, and clearing up after imports. */
#include "api/model/billing_day.h"
#include "base/json.h"
#include "portal/jobs/scheduler.h"
#include "portal/spend/review.h"
#include "portal/spend/state_store.h"
#include "portal/spend/sum_store.h"

/* However large the organisation, reviewing takes no more than this part of one core. */
enum {
    RESTS_PER_REVIEW = 20
};

static bool record_due(struct job_state *job, struct error *err)
{
    struct spend_state state;
    job->delay = 0;
    /* A budget that was raised meanwhile must not be blocked by the old figure. */
    return store_spend_state(job->store, &state, err) &&
           (state.revision != json_number(job->notes, "due_at") ||
            review_record(job->store, json_object_get(job->notes, "due"), err));
}

static bool find_due(struct job_state *job, struct error *err)
{
    struct spend_state state;
    if (!store_spend_state(job->store, &state, err))
        return false;
    AUTO_JSON json_t *revision =
        json_pack("[Ii]", (json_int_t)state.revision, billing_day(store_now(job->store)));
    const bool revised = !json_equal(revision, json_object_get(job->notes, "reviewed"));
    if (!revised && state.estimated == json_number(job->notes, "estimated"))
        return true;

    const int64_t began = clock_steady();
    json_t *due = review_find(job->store, &job->portal->settings, revised, err);
    job->delay =
        GREATER(job->delay, LESSER((clock_steady() - began) * RESTS_PER_REVIEW, 5 * SECOND));
    if (json_object_set_new(job->notes, "due", due) != 0 ||
        (revised && !store_shed_memory(job->store, err)))
        return false;
    if (json_array_size(due)) {
        json_object_set_new(job->notes, "due_at", json_integer(state.revision));
        return job_then(job, LANE_WRITE, record_due);
    }
    json_object_set(job->notes, "reviewed", revision);
    json_object_set_new(job->notes, "estimated", json_integer(state.estimated));
    return true;
}

const struct periodic_job spend_review_job = {find_due, LANE_BACKGROUND, .interval = SECOND};

static bool sweep(struct job_state *job, struct error *err)
{
    const bool swept = store_sweep_sums(job->store, err) && store_sweep_imports(job->store, err);
    if (swept)
        job->delay = SECOND / 50;
    return swept;
}

static bool look_for_litter(struct job_state *job, struct error *err)
{
    bool sums = false;
    bool imports = false;
    return store_has_ended_sums(job->store, &sums, err) &&
           store_has_dropped_imports(job->store, &imports, err) &&
           (!(sums || imports) || job_then(job, LANE_WRITE, sweep));
}

const struct periodic_job spend_sweep_job = {look_for_litter, LANE_READ, .interval = 2 * SECOND};

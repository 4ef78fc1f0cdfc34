/* Watching budgets as estimates come in, and clearing up after imports. */
#include "portal/jobs/job.h"

#include "api/model/billing_day.h"
#include "base/json.h"
#include "portal/spend/review.h"
#include "portal/spend/state_store.h"
#include "portal/spend/sum_store.h"

/* However large the organisation, reviewing takes no more than this part of one core. */
enum {
    RESTS_PER_REVIEW = 20
};

static bool record_due(struct chore *chore, struct error *err)
{
    struct spend_state state;
    chore->rest = 0;
    /* A budget that was raised meanwhile must not be blocked by the old figure. */
    return store_spend_state(chore->store, &state, err) &&
           (state.revision != json_number(chore->notes, "due_at") ||
            review_record(chore->store, json_object_get(chore->notes, "due"), err));
}

static bool find_due(struct chore *chore, struct error *err)
{
    struct spend_state state;
    if (!store_spend_state(chore->store, &state, err))
        return false;
    AUTO_JSON json_t *revision =
        json_pack("[Ii]", (json_int_t)state.revision, billing_day(store_now(chore->store)));
    const bool revised = !json_equal(revision, json_object_get(chore->notes, "reviewed"));
    if (!revised && state.estimated == json_number(chore->notes, "estimated"))
        return true;

    const int64_t began = clock_steady();
    json_t *due = review_find(chore->store, &chore->portal->settings, revised, err);
    chore->rest =
        GREATER(chore->rest, LESSER((clock_steady() - began) * RESTS_PER_REVIEW, 5 * SECOND));
    if (json_object_set_new(chore->notes, "due", due) != 0 ||
        (revised && !store_shed_memory(chore->store, err)))
        return false;
    if (json_array_size(due)) {
        json_object_set_new(chore->notes, "due_at", json_integer(state.revision));
        return chore_then(chore, LANE_WRITE, record_due);
    }
    json_object_set(chore->notes, "reviewed", revision);
    json_object_set_new(chore->notes, "estimated", json_integer(state.estimated));
    return true;
}

const struct chore_kind spend_review_chore = {find_due, LANE_BACKGROUND, .interval = SECOND};

static bool sweep(struct chore *chore, struct error *err)
{
    const bool swept =
        store_sweep_sums(chore->store, err) && store_sweep_imports(chore->store, err);
    if (swept)
        chore->rest = SECOND / 50;
    return swept;
}

static bool look_for_litter(struct chore *chore, struct error *err)
{
    bool sums = false;
    bool imports = false;
    return store_has_ended_sums(chore->store, &sums, err) &&
           store_has_dropped_imports(chore->store, &imports, err) &&
           (!(sums || imports) || chore_then(chore, LANE_WRITE, sweep));
}

const struct chore_kind spend_sweep_chore = {look_for_litter, LANE_READ, .interval = 2 * SECOND};

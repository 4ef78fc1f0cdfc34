#include "portal/spend/review.h"

#include "api/model/billing_day.h"
#include "base/fold.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/jobs/scheduler.h"
#include "portal/spend/alerts.h"
#include "portal/spend/budget_store.h"
#include "portal/spend/locations.h"
#include "portal/spend/state_store.h"
#include "portal/spend/sum_store.h"

enum {
    MOST_DUE = 200 /* in one transaction */
};

/* A budget that is changed warns afresh. */
static char *notice_key(const json_t *alert)
{
    AUTO_FREE char *key =
        xasprintf("%s %s %s %s %s/%s", json_text(alert, "month"), json_text(alert, "type"),
                  json_text(alert, "day"), json_text(alert, "budget_as_set"),
                  json_text(alert, "user"), json_text(alert, "team"));
    return fold(key);
}

static bool add_if_new(struct store *store, json_t *due, json_t *alert, struct error *err)
{
    AUTO_FREE char *key = notice_key(alert);
    bool given = json_array_size(due) >= MOST_DUE;
    if (!given && !store_has_notice(store, key, &given, err))
        return false;
    if (!given)
        json_array_append_new(due, json_pack("{sO}", "alert", alert));
    return true;
}

static bool is_spent(const json_t *alert)
{
    return event_type_named(json_text(alert, "type")) == EVENT_BUDGET_SPENT;
}

static bool add_notices(struct store *store, json_t *due, const json_t *alerts, struct error *err)
{
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        json_t *alert = json_array_get(alerts, i);
        AUTO_JSON json_t *warning = is_spent(alert) ? json_copy(alert) : NULL;
        if (warning) /* it has passed that mark too, however fast */
            json_set_text(warning, "type", event_kind(EVENT_BUDGET_WARNING)->name);
        if ((warning && !add_if_new(store, due, warning, err)) ||
            !add_if_new(store, due, alert, err))
            return false;
    }
    return true;
}

/* Teams come first among the alerts, so a person's own budget is the one that is named. */
static bool find_blocks(struct store *store, const json_t *alerts, json_t *blocks,
                        struct error *err)
{
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        const char *team = json_text(alert, "team");
        AUTO_STRLIST struct strlist people = {0};
        if (!is_spent(alert) || !json_flag(alert, "blocks"))
            continue;
        if (!*team)
            strlist_add(&people, json_text(alert, "user"));
        else if (!store_team_members(store, team, &people, err))
            return false;
        AUTO_FREE char *words =
            xasprintf(*team ? "the budget of team %s" : "their own budget%s", team);
        for (size_t j = 0; j < people.count; j++)
            json_set_text(blocks, people.items[j], words);
    }
    return true;
}

static bool add_blocks(struct store *store, json_t *due, const json_t *alerts, struct error *err)
{
    AUTO_JSON json_t *wanted = json_object();
    AUTO_JSON json_t *present = store_budget_blocks(store, err);
    if (!present || !find_blocks(store, alerts, wanted, err))
        return false;
    const char *user = NULL;
    json_t *budget = NULL;
    json_object_foreach (present, user, budget)
        if (!json_object_get(wanted, user) && json_array_size(due) < MOST_DUE)
            json_array_append_new(due, json_pack("{ss}", "user", user));
    /* New blocks have room of their own, since on a full disk nothing before them is recorded. */
    const size_t most = json_array_size(due) + MOST_DUE;
    json_object_foreach (wanted, user, budget)
        if (!json_equal(budget, json_object_get(present, user)) && json_array_size(due) < most)
            json_array_append_new(due, json_pack("{sssO}", "user", user, "budget", budget));
    return true;
}

json_t *review_find(struct store *store, const struct settings *settings, bool last_month_too,
                    struct error *err)
{
    const int month = billing_month(store_now(store));
    AUTO_JSON json_t *due = json_array();
    AUTO_JSON json_t *alerts = alerts_find(store, settings, month, NULL, err);
    if (!alerts || !add_notices(store, due, alerts, err) || !add_blocks(store, due, alerts, err))
        return NULL;
    AUTO_JSON json_t *earlier =
        last_month_too ? alerts_find(store, settings, month - 1, NULL, err) : json_array();
    return earlier && add_notices(store, due, earlier, err) ? json_incref(due) : NULL;
}

static bool give_once(struct store *store, const json_t *alert, struct error *err)
{
    AUTO_FREE char *key = notice_key(alert);
    bool given = false;
    return store_has_notice(store, key, &given, err) &&
           (given || store_give_notice(store, key, alert, err));
}

static bool is_block(const json_t *entry)
{
    return json_object_get(entry, "budget") != NULL;
}

static bool has_block(const json_t *due)
{
    for (size_t i = 0; i < json_array_size(due); i++)
        if (is_block(json_array_get(due, i)))
            return true;
    return false;
}

/* On a full disk, blocks use the reserve. Alerts and the lifting of blocks stay due. */
bool review_record(struct store *store, const json_t *due, struct error *err)
{
    const bool only_blocks = store_is_full(store) && has_block(due);
    if (only_blocks)
        store_use_reserve(store);
    for (size_t i = 0; i < json_array_size(due); i++) {
        const json_t *entry = json_array_get(due, i);
        const json_t *alert = json_object_get(entry, "alert");
        if (only_blocks && !is_block(entry))
            continue;
        if (!(alert ? give_once(store, alert, err)
                    : store_set_budget_block(store, json_text(entry, "user"),
                                             json_string_value(json_object_get(entry, "budget")),
                                             err)))
            return false;
    }
    return true;
}

bool review_location(struct store *store, const struct settings *settings, const char *user,
                     const char *location, int64_t time, struct error *err)
{
    if (location_is_allowed(settings->allowed_locations, location))
        return true;
    AUTO_JSON json_t *alert = alert_of_residency(user, billing_month(time), location);
    return give_once(store, alert, err);
}

/* Watching budgets as estimates come in, and clearing up after imports. */

/* However large the organisation, reviewing takes no more than this part of one core. */
enum {
    DELAY_PER_REVIEW_TIME = 20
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
        GREATER(job->delay, LESSER((clock_steady() - began) * DELAY_PER_REVIEW_TIME, 5 * SECOND));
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

static bool find_unused_rows(struct job_state *job, struct error *err)
{
    bool sums = false;
    bool imports = false;
    return store_has_ended_sums(job->store, &sums, err) &&
           store_has_dropped_imports(job->store, &imports, err) &&
           (!(sums || imports) || job_then(job, LANE_WRITE, sweep));
}

const struct periodic_job spend_sweep_job = {find_unused_rows, LANE_READ, .interval = 2 * SECOND};

/* Listing and setting budgets. */
#include "api/model/billing_day.h"
#include "api/model/charge.h"
#include "api/model/email.h"
#include "base/fold.h"
#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/dispatch/call.h"
#include "portal/jobs/scheduler.h"
#include "portal/query/list.h"
#include "portal/spend/budget_store.h"
#include "portal/spend/forecast.h"
#include "portal/spend/rate.h"
#include "portal/spend/routes.h"

#include <string.h>

static bool add_budgets(const struct call *call, const struct spend_query *query, json_t *rows,
                        struct error *err)
{
    AUTO_LEDGER struct ledger ledger = {0};
    if (!ledger_read(&ledger, call->store, &call->portal->settings, query, err))
        return false;
    for (size_t i = 0; i < ledger.count; i++) {
        const struct ledger_row *row = ledger.rows[i];
        if (!row->has_budget)
            continue;
        json_t *shown = json_pack("{snsnssss}", "user", "team", "month",
                                  month_text(query->month).text, "currency", row->currency);
        json_set_text(shown, spend_by_names[query->by], ledger_key(&ledger, row));
        json_set_decimal(shown, "budget", row->budget);
        json_set_decimal(shown, "so_far", ledger_so_far(row));
        json_set_decimal(shown, "percent", budget_used(row));
        json_object_set_new(shown, "blocks", json_boolean(row->blocks));
        json_array_append_new(rows, shown);
    }
    return true;
}

static bool budgets_list(struct call *call, struct error *err)
{
    struct spend_query query = {.by = BY_TEAM,
                                .scope = spend_scope(call),
                                .user = call_parameter(call, "user"),
                                .team = call_parameter(call, "team")};
    json_t *rows = json_array();
    call->reply = json_pack("{so}", "rows", rows);
    if (!spend_month(call, call_parameter(call, "month"), &query.month, err) ||
        !add_budgets(call, &query, rows, err))
        return false;
    query.by = BY_USER;
    return add_budgets(call, &query, rows, err);
}

static bool has_team(const char *teams, const char *folded)
{
    AUTO_JSON json_t *names = json_loads(teams, 0, NULL);
    for (size_t i = 0; i < json_array_size(names); i++) {
        AUTO_FREE char *own = fold(json_string_value(json_array_get(names, i)));
        if (text_equal(own, folded))
            return true;
    }
    return false;
}

/* An auditor who also manages a team sees every budget, but sets only that team's. */
static bool check_subject(const struct call *call, const struct budget *budget, struct error *err)
{
    const bool any = roles_permit(call->holder.roles, PERMIT_SET_ANY_BUDGET);
    if (budget->kind == BY_USER) {
        const struct selection own = {&users_resource, .teams = any ? NULL : call->holder.teams};
        AUTO_JSON json_t *user = store_row(call->store, &own, budget->name, err);
        return user != NULL;
    }
    AUTO_FREE char *folded = fold(budget->name);
    AUTO_STRLIST struct strlist members = {0};
    if ((!has_team(call->holder.teams, folded) &&
         !roles_require(call->holder.roles, PERMIT_SET_ANY_BUDGET, err)) ||
        !store_team_members(call->store, budget->name, &members, err))
        return false;
    if (members.count || !budget->exists)
        return true;
    error_set(err, ERROR_NOT_FOUND, "nobody is in a team \"%s\"", budget->name);
    return advise(err, "Check the spelling with 'sandbox-admin users list'.");
}

static bool read_amount(const struct call *call, struct budget *budget, struct error *err)
{
    const json_t *amount = json_object_get(call->body, "amount");
    budget->exists = !json_is_null(amount);
    budget->blocks = json_flag(call->body, "blocks");
    if (!budget->exists || (decimal_parse(json_text(call->body, "amount"), &budget->amount) &&
                            budget->amount >= 0 && budget->amount < LARGEST_CHARGE))
        return true;
    error_set(err, ERROR_USAGE, "the amount of a budget must be a number that is not negative");
    return advise(err, "Write it like \"250.00\".");
}

/* Unless one is named, that of the bill. */
static bool choose_currency(const struct call *call, int month, char chosen[4], struct error *err)
{
    const char *given = call_text(call, "currency", OPTIONAL, NAME_MAX_BYTES, err);
    struct billed_month billed;
    decimal rate = 0;
    if (!given || !store_billed_month(call->store, month, &billed, err))
        return false;
    if (*given ? !currency_is_valid(given) : billed.currency_count > 1) {
        error_set(err, ERROR_USAGE,
                  *given ? "\"%s\" is not a currency" : "%sthe bill has several currencies", given);
        return advise(err, "Name the budget's, like --currency EUR.");
    }
    if (*given && billed.currency_count == 1 && !text_equal(given, billed.currency) &&
        !text_equal(given, "USD")) {
        error_set(err, ERROR_USAGE, "the bill is in %s, so a budget in %s would never be reached",
                  billed.currency, given);
        return advise(err, "Give it in %s.", billed.currency);
    }
    if (*given || billed.currency_count)
        memcpy(chosen, *given ? given : billed.currency, sizeof billed.currency);
    else
        rate_choose(&billed, call->portal->settings.usd_rate, chosen, &rate);
    return true;
}

struct comparison {
    const struct budget *wanted;
    const char *key;
    bool loosens;
};

static void compare_budget(void *context, const char *key, const struct budget *present)
{
    struct comparison *comparison = context;
    const struct budget *wanted = comparison->wanted;
    if (text_equal(key, comparison->key) && present->blocks)
        comparison->loosens =
            !text_equal(wanted->currency, present->currency) || wanted->amount > present->amount;
}

/* A blocking budget takes access away, unless it replaces one that blocked sooner. */
static bool use_reserve_if_narrowing(const struct call *call, const struct budget *budget,
                                     struct error *err)
{
    if (!store_is_full(call->store) || !budget->exists || !budget->blocks)
        return true;
    AUTO_FREE char *key = fold(budget->name);
    struct comparison comparison = {budget, .key = key};
    if (!store_each_budget(call->store, budget->kind, budget->month, compare_budget, &comparison,
                           err))
        return false;
    if (!comparison.loosens)
        store_use_reserve(call->store);
    return true;
}

static bool budgets_set(struct call *call, struct error *err)
{
    const char *user = call_text(call, "user", OPTIONAL, REASON_MAX_BYTES, err);
    const char *team = user ? call_text(call, "team", OPTIONAL, NAME_MAX_BYTES, err) : NULL;
    if (!team)
        return false;
    if (!*user == !*team) {
        error_set(err, ERROR_USAGE, "a budget is for one person or one team");
        return advise(err, "Give either --user EMAIL or --team TEAM.");
    }
    AUTO_FREE char *email = *user ? email_normalise(user, err) : NULL;
    char currency[4] = "";
    struct budget budget = {*user ? BY_USER : BY_TEAM, *user ? email : team, .currency = currency};
    if (!budget.name || !read_amount(call, &budget, err) ||
        !spend_month(call, json_text(call->body, "month"), &budget.month, err) ||
        !check_subject(call, &budget, err) ||
        (budget.exists && !choose_currency(call, budget.month, currency, err)) ||
        !use_reserve_if_narrowing(call, &budget, err) ||
        !store_set_budget(call->store, &call->actor, &budget, err))
        return false;
    call->follow_up = &spend_review_job;
    const struct spend_query query = {budget.month, budget.kind, spend_scope(call), email,
                                      .team = *team ? team : NULL};
    json_t *rows = json_array();
    call->reply = json_pack("{so}", "rows", rows);
    return add_budgets(call, &query, rows, err);
}

const struct route budget_routes[] = {
    {GET, "/v1/spend/budgets", READS, budgets_list, .resource = &budgets_resource, .bulky = true,
     TAKES("month", "user", "team")},
    {POST, "/v1/spend/budgets", WRITES_ONCE, budgets_set, .permit = PERMIT_SET_BUDGET},
    {0},
};

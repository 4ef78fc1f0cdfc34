#include "portal/spend/alerts.h"

#include "api/model/billing_day.h"
#include "api/model/event.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/spend/budget_store.h"
#include "portal/spend/forecast.h"
#include "portal/spend/rate.h"

#include <stdlib.h>

enum {
    WARNING_PERCENT = 80,
    SPIKE_FACTOR = 3,
    SPIKE_LEAST_DOLLARS = 25, /* above the usual */
    FEWEST_USUAL_DAYS = 5,
};

/* By gravity. */
struct found {
    json_t *spent, *outside, *warned, *spikes;
};

static json_t *new_alert(enum event_type type, enum spend_by by, const char *key, int month)
{
    json_t *alert = json_object();
    for (size_t i = 0; i < spend_alerts_resource.field_count; i++)
        json_object_set_new(alert, spend_alerts_resource.fields[i].name, json_null());
    json_set_text(alert, "type", event_kind(type)->name);
    json_set_text(alert, spend_by_names[by], key);
    json_set_text(alert, "month", month_text(month).text);
    return alert;
}

static void add_alert(json_t *list, json_t *alert, const struct ledger_row *row, decimal amount,
                      char *words)
{
    json_set_text(alert, "currency", row->currency);
    json_set_decimal(alert, "amount", amount);
    json_set_text(alert, "text", words);
    json_array_append_new(list, alert);
    free(words);
}

static void check_budget(const struct ledger *ledger, const struct ledger_row *row,
                         struct found *found)
{
    const decimal used = row->has_budget ? budget_used(row) : 0;
    if (used < WARNING_PERCENT * DECIMAL_ONE)
        return;
    const bool spent = used >= 100 * DECIMAL_ONE;
    const char *key = ledger_key(ledger, row);
    json_t *alert = new_alert(spent ? EVENT_BUDGET_SPENT : EVENT_BUDGET_WARNING, ledger->query.by,
                              key, ledger->query.month);
    json_set_decimal(alert, "budget", row->budget);
    json_set_decimal(alert, "budget_as_set", row->budget_as_set);
    json_object_set_new(alert, "blocks", json_boolean(row->blocks));
    add_alert(spent ? found->spent : found->warned, alert, row, ledger_so_far(row),
              xasprintf("%s%s is at %s%% of budget: %s of %s %s%s",
                        ledger->query.by == BY_TEAM ? "Team " : "", key,
                        decimal_shown(used, 0).text, decimal_shown(ledger_so_far(row), 2).text,
                        decimal_shown(row->budget, 2).text, row->currency,
                        spent && row->blocks ? "; model calls are blocked" : ""));
}

static int by_amount(const void *left, const void *right)
{
    const decimal a = *(const decimal *)left;
    const decimal b = *(const decimal *)right;
    return (a > b) - (a < b);
}

/* The median of the days with any spend in the four weeks before, if the day may be far above it;
 * else 0. */
static decimal usual_if_exceeded(const decimal *day)
{
    decimal days[DAYS_BEFORE];
    size_t count = 0;
    size_t far_below = 0;
    for (const decimal *before = day - DAYS_BEFORE; before < day; before++) {
        if (*before <= 0)
            continue;
        days[count++] = *before;
        far_below += *before * SPIKE_FACTOR <= *day;
    }
    if (count < FEWEST_USUAL_DAYS || far_below <= count / 2)
        return 0;
    qsort(days, count, sizeof *days, by_amount);
    return days[count / 2];
}

static void check_days(const struct ledger *ledger, const struct ledger_row *row,
                       struct found *found)
{
    const char *key = ledger_key(ledger, row);
    const decimal rate = text_equal(row->currency, ledger->currency) ? ledger->rate : DECIMAL_ONE;
    const decimal least = SPIKE_LEAST_DOLLARS * rate;
    const int days = month_first_day(ledger->query.month + 1) - ledger->first_day;
    for (int i = 0; i < days && !text_equal(key, UNATTRIBUTED); i++) {
        const decimal *day = &row->days[DAYS_BEFORE + i];
        const decimal usual = *day > least ? usual_if_exceeded(day) : 0;
        if (!usual || *day - usual < least)
            continue;
        const struct time_text date = day_text(ledger->first_day + i);
        json_t *alert = new_alert(EVENT_SPEND_SPIKE, BY_USER, key, ledger->query.month);
        json_set_text(alert, "day", date.text);
        json_set_decimal(alert, "usual", usual);
        add_alert(found->spikes, alert, row, *day,
                  xasprintf("%s spent %s %s on %s; a usual day is %s", key,
                            decimal_shown(*day, 2).text, row->currency, date.text,
                            decimal_shown(usual, 2).text));
    }
}

json_t *alert_of_residency(const char *user, int month, const char *locations)
{
    json_t *alert = new_alert(EVENT_RESIDENCY_FLAGGED, BY_USER, user, month);
    json_set_text(alert, "locations", locations);
    return alert;
}

static void check_row(const struct ledger *ledger, const struct ledger_row *row,
                      struct found *found)
{
    const char *key = ledger_key(ledger, row);
    if (row->locations)
        add_alert(found->outside, alert_of_residency(key, ledger->query.month, row->locations), row,
                  row->billed,
                  xasprintf("%s used models in %s for %s %s", key, row->locations,
                            decimal_shown(row->billed, 2).text, row->currency));
    check_budget(ledger, row, found);
    if (ledger->query.by == BY_USER && !ledger->query.outside)
        check_days(ledger, row, found);
}

static void note_budget(void *any, UNUSED const char *key, UNUSED const struct budget *budget)
{
    *(bool *)any = true;
}

json_t *alerts_find(struct store *store, const struct settings *settings, int month,
                    const char *scope, struct error *err)
{
    const struct spend_query queries[] = {{month, BY_TEAM, .scope = scope},
                                          {month, BY_USER, .scope = scope},
                                          {month, BY_USER, scope, .outside = true}};
    bool teams_have_budgets = false;
    bool fine = store_each_budget(store, BY_TEAM, month, note_budget, &teams_have_budgets, err);
    struct found found = {json_array(), json_array(), json_array(), json_array()};
    AUTO_LEDGER struct ledger ledger = {0};
    for (size_t i = !teams_have_budgets; fine && i < COUNT(queries); i++) {
        fine = ledger_read(&ledger, store, settings, &queries[i], err);
        for (size_t row = 0; fine && row < ledger.count; row++)
            check_row(&ledger, ledger.rows[row], &found);
    }
    AUTO_JSON json_t *alerts = found.spent;
    json_t *const lesser[] = {found.outside, found.warned, found.spikes};
    for (size_t i = 0; i < COUNT(lesser); i++) {
        json_array_extend(alerts, lesser[i]);
        json_decref(lesser[i]);
    }
    return fine ? json_incref(alerts) : NULL;
}

/* Spend as text, for the command line and the console alike. */
#include "api/model/billing_day.h"
#include "api/model/event.h"
#include "base/text.h"
#include "tui/spend/spend.h"
#include "widgets/plot.h"

#include <string.h>
#include <time.h>

enum {
    ALERTS_IN_BRIEF = 5,
    GAUGE_COLUMNS = 20,
};

static int month_of(const json_t *report)
{
    int month = 0;
    month_parse(json_text(report, "month"), &month);
    return month;
}

int spend_days_so_far(const json_t *report)
{
    int today = 0;
    day_parse(json_text(report, "today"), &today);
    const int first = month_first_day(month_of(report));
    return GREATER(LESSER(today + 1, month_first_day(month_of(report) + 1)) - first, 0);
}

bool spend_is_running(const json_t *report)
{
    int today = 0;
    return day_parse(json_text(report, "today"), &today) && month_of_day(today) == month_of(report);
}

char *spend_period(const json_t *report)
{
    const struct date date = date_of_day(month_first_day(month_of(report)));
    char name[32];
    strftime(name, sizeof name, "%B", &(struct tm){.tm_mon = date.month - 1});
    AUTO_FREE char *days = xasprintf("1–%d ", spend_days_so_far(report));
    return xasprintf("%s%s %d, %s, in US Pacific time", spend_days_so_far(report) > 1 ? days : "",
                     name, date.year, json_flag(report, "provisional") ? "provisional" : "closed");
}

char *spend_freshness(const json_t *report, int64_t now)
{
    const int64_t through = json_time(report, "billed_through");
    const int64_t estimate = json_time(report, "last_estimate");
    struct buf text = {0};
    if (through) {
        const int day = billing_day(through - 1);
        /* Counted back from midnight, since clocks change before most of a day is over. */
        const int64_t hour =
            GREATER(24 - (billing_day_start(day + 1) - through + HOUR - 1) / HOUR, 0);
        buf_printf(&text, "Billed to %s %02d:00, imported %s", day_text(day).text, (int)hour,
                   clock_relative(json_time(report, "imported"), now).text);
    } else {
        buf_add(&text, "No bill imported");
    }
    if (!spend_is_running(report))
        return buf_take(&text);
    if (estimate)
        buf_printf(&text, "; last estimate %s ago", clock_span_short(now - estimate).text);
    else
        buf_add(&text, "; no estimates");
    return buf_take(&text);
}

char *spend_caveats(const json_t *report)
{
    const json_t *rate = json_object_get(report, "rate");
    AUTO_FREE char *unpriced = json_display(json_object_get(report, "unpriced_models"));
    struct buf text = {0};
    if (json_is_object(rate))
        buf_printf(&text, "1 USD = %s %s (%s)", json_text(rate, "per_usd"),
                   json_text(rate, "currency"), json_text(rate, "source"));
    if (*unpriced)
        buf_printf(&text, "%sno price for %s", text.length ? "; " : "", unpriced);
    return buf_take(&text);
}

char *spend_sum_in_words(const json_t *row)
{
    const struct decimal_text so_far = decimal_shown(json_decimal(row, "so_far"), 2);
    if (!json_decimal(row, "unbilled"))
        return xasprintf("%s %s billed", so_far.text, json_text(row, "currency"));
    /* The estimate takes up the rounding, so that the sum is right as it reads. */
    const decimal billed = decimal_round(json_decimal(row, "billed"), 2);
    const decimal rest = decimal_round(json_decimal(row, "so_far"), 2) - billed;
    return xasprintf("%s billed + %s estimated = %s %s", decimal_shown(billed, 2).text,
                     decimal_shown(rest, 2).text, so_far.text, json_text(row, "currency"));
}

char *amount_fitted(decimal amount, int width)
{
    static const char *const units[] = {"", "k", "M", "G", "T"};
    const bool wants_cents =
        width >= (int)strlen("10,000.00") || decimal_abs(amount) < 10 * DECIMAL_ONE;
    if (wants_cents && (int)strlen(decimal_shown(amount, 2).text) <= width)
        return xstrdup(decimal_shown(amount, 2).text);
    size_t unit = 0;
    for (;
         unit + 1 < COUNT(units) && (int)strlen(decimal_shown(amount, 0).text) + (unit > 0) > width;
         unit++)
        amount /= 1000;
    return xasprintf("%s%s", decimal_shown(amount, 0).text, units[unit]);
}

char *spend_change(const json_t *row)
{
    const decimal change = decimal_round(json_decimal(row, "change_percent"), 0);
    if (!*json_text(row, "change_percent"))
        return xstrdup("-");
    if (decimal_abs(change) > 999 * DECIMAL_ONE)
        return xstrdup(change > 0 ? ">999%" : "<-99%");
    return xasprintf("%s%s%%", change > 0 ? "+" : "", decimal_shown(change, 0).text);
}

int budget_percent(const json_t *row)
{
    const decimal budget = json_decimal(row, "budget");
    if (!*json_text(row, "budget"))
        return -1;
    return budget ? (int)LESSER(GREATER(json_decimal(row, "so_far"), 0) * 100 / budget, 999) : 100;
}

enum tone tone_of_budget(int percent)
{
    return percent >= 100 ? TONE_BAD : percent >= 80 ? TONE_WARN : TONE_GOOD;
}

char *spend_sparkline(const json_t *row, int days_so_far, int width)
{
    AUTO_JSON json_t *values = json_array();
    for (int day = GREATER(days_so_far - width, 0); day < days_so_far; day++) {
        const char *text =
            json_string_value(json_array_get(json_object_get(row, "daily"), (size_t)day));
        decimal amount = 0;
        decimal_parse(text ? text : "", &amount);
        json_array_append_new(values, json_real((double)amount));
    }
    return plot_sparkline(values);
}

json_t *link_to_spend(json_t *parameters, const char *title)
{
    AUTO_FREE char *encoded = json_encode(parameters);
    json_decref(parameters);
    return link_to_rows(spend_resources[BY_USER].name, encoded, title);
}

void describe_spend_of_person(struct sheet *sheet, const json_t *report, UNUSED int64_t now)
{
    AUTO_FREE char *period = spend_period(report);
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (json_object_get(report, "rows"), i, row) {
        const char *user = json_text(row, "user");
        const int percent = budget_percent(row);
        AUTO_FREE char *sum = spend_sum_in_words(row);
        AUTO_FREE char *days = spend_sparkline(row, spend_days_so_far(report), 31);
        AUTO_FREE char *gauge = plot_gauge(percent, GAUGE_COLUMNS);
        sheet_fact(sheet, "So far", TONE_STRONG, "%s", sum);
        sheet_link_last(sheet,
                        link_to_spend(json_pack("{ssss}", "user", user, "by", "model"), user));
        sheet_fact(sheet, "Forecast", TONE_PLAIN, "%s; last month %s",
                   decimal_shown(json_decimal(row, "forecast"), 2).text,
                   decimal_shown(json_decimal(row, "last_month"), 2).text);
        if (percent >= 0)
            sheet_fact(sheet, "Budget", tone_of_budget(percent), "%s %d%% of %s", gauge, percent,
                       decimal_shown(json_decimal(row, "budget"), 2).text);
        sheet_fact(sheet, "By day", TONE_ACCENT, "%s", days);
    }
    if (i == 0)
        sheet_text(sheet, TONE_QUIET, "Nothing this month or last.");
    else
        sheet_fact(sheet, "Period", TONE_QUIET, "%s", period);
}

static void describe_alert(struct sheet *sheet, const json_t *alert)
{
    const enum event_type type = event_type_named(json_text(alert, "type"));
    const bool serious = type == EVENT_BUDGET_SPENT || type == EVENT_RESIDENCY_FLAGGED;
    const char *subject = *json_text(alert, "team") ? "team" : "user";
    const char *by = type == EVENT_RESIDENCY_FLAGGED ? "location"
                     : *json_text(alert, "team")     ? "user"
                                                     : "model";
    sheet_text(sheet, serious ? TONE_BAD : TONE_WARN, "%s %s", serious ? "✗" : "!",
               json_text(alert, "text"));
    sheet_link_last(sheet,
                    link_to_spend(json_pack("{ssss}", subject, json_text(alert, subject), "by", by),
                                  json_text(alert, subject)));
}

void describe_spend_alerts(struct sheet *sheet, const json_t *reply, UNUSED int64_t now)
{
    const json_t *alerts = json_object_get(reply, "rows");
    for (size_t i = 0; i < json_array_size(alerts); i++)
        describe_alert(sheet, json_array_get(alerts, i));
    if (json_array_size(alerts) == 0)
        sheet_text(sheet, TONE_GOOD, "✓ No budget is near its end, and nothing is unusual.");
}

void describe_spend_concerns(struct sheet *sheet, const json_t *reply, int64_t now)
{
    const json_t *alerts = json_object_get(reply, "rows");
    const size_t count = json_array_size(alerts);
    size_t i = 0;
    const json_t *total = NULL;
    json_array_foreach (json_object_get(json_object_get(reply, "slow"), "totals"), i, total) {
        AUTO_FREE char *sum = spend_sum_in_words(total);
        sheet_text(sheet, TONE_PLAIN, "  %s; forecast %s", sum,
                   decimal_shown(json_decimal(total, "forecast"), 0).text);
        sheet_link_last(sheet, link_to_spend(json_object(), "This month"));
    }
    if (count <= ALERTS_IN_BRIEF) {
        describe_spend_alerts(sheet, reply, now);
        return;
    }
    /* They come grouped by type, and many of one must not crowd out another. */
    size_t shown = 0;
    for (i = 0; i < count; i++) {
        const json_t *alert = json_array_get(alerts, i);
        if (i >= 2 &&
            text_equal(json_text(alert, "type"), json_text(json_array_get(alerts, i - 2), "type")))
            continue;
        describe_alert(sheet, alert);
        shown++;
    }
    if (shown < count)
        sheet_text(sheet, TONE_QUIET, "  and %zu more:  :spend alerts", count - shown);
}

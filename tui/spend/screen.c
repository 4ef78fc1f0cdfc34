/* The Spend screen and its columns, which depend on how the report is grouped. */
#include "api/client.h"
#include "base/text.h"
#include "tui/spend/spend.h"
#include "tui/spend/view.h"
#include "widgets/plot.h"

const struct screen spend_screen = {
    .key = '7',
    .title = "Spend",
    .new_view = spend_view_new,
    .start_screen_of = 1U << ROLE_MANAGER,
    .resource = &spend_resources[BY_USER],
    .refresh = 2 * SECOND,
};

static const char *const titles[BY_COUNT] = {"PERSON", "TEAM",   "PROJECT", "MODEL",
                                             "DAY",    "TOKENS", "LOCATION"};

static struct cell cell_key(const struct cell_source *source)
{
    const char *key = json_text(source->row, source->field);
    return (struct cell){xstrdup(key), json_flag(source->row, "is_total") ? TONE_STRONG
                                       : *key == '('                      ? TONE_QUIET
                                                                          : TONE_ACCENT};
}

static struct cell cell_amount(const struct cell_source *source)
{
    const decimal amount = json_decimal(source->row, source->field);
    if (!amount)
        return (struct cell){xstrdup("-"), TONE_QUIET};
    return (struct cell){amount_fitted(amount, source->width), TONE_PLAIN};
}

/* A tilde says that estimates are part of it. */
static struct cell cell_so_far(const struct cell_source *source)
{
    AUTO_FREE char *amount =
        amount_fitted(json_decimal(source->row, source->field), source->width - 1);
    return (struct cell){
        xasprintf("%s%s", json_decimal(source->row, "unbilled") ? "~" : "", amount), TONE_STRONG};
}

static struct cell cell_change(const struct cell_source *source)
{
    const bool steep = json_decimal(source->row, source->field) >= 50 * DECIMAL_ONE;
    return (struct cell){spend_change(source->row), steep ? TONE_WARN : TONE_QUIET};
}

static struct cell cell_budget(const struct cell_source *source)
{
    const int percent = budget_percent(source->row);
    if (percent < 0)
        return (struct cell){xstrdup("-"), TONE_QUIET};
    AUTO_FREE char *gauge = plot_gauge(percent, source->width - 5);
    return (struct cell){xasprintf("%s %3d%%", gauge, percent), tone_of_budget(percent)};
}

static struct cell cell_days(const struct cell_source *source)
{
    return (struct cell){
        spend_sparkline(source->row, (int)json_number(source->row, "days_so_far"), source->width),
        TONE_ACCENT};
}

static struct cell cell_tokens(const struct cell_source *source)
{
    const int64_t count = json_number(source->row, source->field);
    return (struct cell){count ? text_count(count) : xstrdup("-"), TONE_PLAIN};
}

#define AMOUNT .right = true, .format = cell_amount
#define ONLY(by) (1U << (by))
#define NOT(by) (~ONLY(by))

static const struct {
    unsigned groupings;
    struct column column;
} choices[] = {
    {ONLY(BY_USER), {"TEAM", "team", .min_width = 10, .rank = 9, .tone = TONE_QUIET}},
    {~0U, {"BILLED", "billed", .min_width = 10, .rank = 6, AMOUNT}},
    {~0U, {"+ ESTIMATE", "unbilled", .min_width = 10, .rank = 7, AMOUNT}},
    {~0U, {"SO FAR", "so_far", .min_width = 10, .right = true, .format = cell_so_far}},
    {ONLY(BY_DAY), {"ALL ESTIMATES", "estimated", .min_width = 13, .rank = 8, AMOUNT}},
    {NOT(BY_DAY), {"FORECAST", "forecast", .min_width = 8, .rank = 1, AMOUNT}},
    {NOT(BY_DAY), {"LAST", "last_month", .min_width = 7, .rank = 2, AMOUNT}},
    {NOT(BY_DAY),
     {"CHG", "change_percent", .min_width = 5, .rank = 4, .right = true, .format = cell_change}},
    {ONLY(BY_USER) | ONLY(BY_TEAM),
     {"BUDGET", "budget", .min_width = 9, .max_width = 15, .grow = 1, .rank = 3,
      .format = cell_budget}},
    {ONLY(BY_KIND),
     {"COUNT", "tokens", .min_width = 14, .rank = 3, .right = true, .format = cell_tokens}},
    {NOT(BY_DAY),
     {"DAILY", "daily", .min_width = 7, .max_width = 31, .grow = 2, .rank = 5,
      .format = cell_days}},
};

void spend_columns(const json_t *report, struct column columns[SPEND_COLUMNS])
{
    AUTO_ERROR struct error of_a_newer_portal = {0};
    enum spend_by by = BY_USER;
    if (!spend_by_named(json_text(report, "by"), &by, &of_a_newer_portal))
        by = BY_USER;
    *columns++ = (struct column){titles[by],      spend_by_names[by], .min_width = 18,
                                 .max_width = 34, .grow = 2,          .format = cell_key};
    if (json_array_size(json_object_get(report, "totals")) > 1)
        *columns++ = (struct column){"CUR", "currency", .min_width = 3};
    for (size_t i = 0; i < COUNT(choices); i++)
        if ((choices[i].groupings & ONLY(by)) &&
            (spend_is_running(report) || !text_equal(choices[i].column.field, "forecast")))
            *columns++ = choices[i].column;
    *columns = (struct column){0};
}

char *spend_alerts_path(UNUSED const json_t *row)
{
    return xstrdup("/v1/spend/alerts");
}

char *spend_path_of_person(const json_t *user)
{
    struct buf path = {0};
    buf_add(&path, "/v1/spend?daily=on");
    api_add_parameter(&path, "user", json_text(user, "email"));
    return buf_take(&path);
}

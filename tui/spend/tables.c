/* Spend as tables of text, in which amounts are rounded and stand to the right. */
#include "base/text.h"
#include "tui/spend/spend.h"

#include <ctype.h>
#include <stdlib.h>

struct text_column {
    const char *title; /* NULL ends the list */
    const char *field;
    char *(*format)(const json_t *row, const char *field); /* NULL for text, which stands left */
};

static char *as_amount(const json_t *row, const char *field)
{
    return xstrdup(*json_text(row, field) ? decimal_shown(json_decimal(row, field), 2).text : "-");
}

static char *as_amount_if_any(const json_t *row, const char *field)
{
    return json_decimal(row, field) ? as_amount(row, field) : xstrdup("-");
}

static char *as_nothing(UNUSED const json_t *row, UNUSED const char *field)
{
    return xstrdup("-");
}

static char *as_count(const json_t *row, const char *field)
{
    return json_number(row, field) ? text_count(json_number(row, field)) : xstrdup("-");
}

static char *as_change(const json_t *row, UNUSED const char *field)
{
    return spend_change(row);
}

static char *as_budget(const json_t *row, UNUSED const char *field)
{
    return budget_percent(row) < 0 ? xstrdup("-") : xasprintf("%d%%", budget_percent(row));
}

static char *as_local_time(const json_t *row, const char *field)
{
    return xasprintf("%.16s", clock_local(json_time(row, field)).text);
}

static char *as_yes(const json_t *row, const char *field)
{
    return xstrdup(json_flag(row, field) ? "yes" : "-");
}

static char *cell_of(const struct text_column *column, const json_t *row)
{
    AUTO_FREE char *text = !row             ? xstrdup(column->title)
                           : column->format ? column->format(row, column->field)
                                            : json_display(json_object_get(row, column->field));
    for (char *c = text; !row && *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return text_safe(*text ? text : "-");
}

/* A column that is empty all the way down is left out. */
static void add_column(struct buf *lines, const struct text_column *column, const json_t *rows)
{
    AUTO_STRLIST struct strlist cells = {0};
    int width = 0;
    bool any = false;
    for (size_t i = 0; i <= json_array_size(rows); i++) {
        strlist_own(&cells, cell_of(column, i ? json_array_get(rows, i - 1) : NULL));
        width = GREATER(width, text_width(cells.items[i]));
        any |= i && !text_equal(cells.items[i], "-");
    }
    for (size_t i = 0; any && i < cells.count; i++) {
        const int padding = width - text_width(cells.items[i]);
        buf_printf(&lines[i], "%*s%s%*s  ", column->format ? padding : 0, "", cells.items[i],
                   column->format ? 0 : padding, "");
    }
}

static void add_table(struct sheet *sheet, const struct text_column *columns, const json_t *rows)
{
    const size_t count = json_array_size(rows) + 1;
    struct buf *lines = xcalloc(count, sizeof *lines);
    for (; columns->title; columns++)
        add_column(lines, columns, rows);
    for (size_t i = 0; i < count; i++) {
        while (lines[i].length && lines[i].data[lines[i].length - 1] == ' ')
            buf_truncate(&lines[i], lines[i].length - 1);
        sheet_text(sheet, i ? TONE_PLAIN : TONE_QUIET, "%s", buf_text(&lines[i]));
        sheet_clip_last(sheet);
        buf_free(&lines[i]);
    }
    free(lines);
}

void describe_spend_report(struct sheet *sheet, const json_t *report, int64_t now)
{
    const char *by = json_text(report, "by");
    const struct text_column columns[] = {
        {by, by, NULL},
        {"cur", "currency", NULL},
        {"billed", "billed", as_amount},
        {"+ estimate", "unbilled", as_amount_if_any},
        {"so far", "so_far", as_amount},
        {"forecast", "forecast", spend_is_running(report) ? as_amount : as_nothing},
        {"last month", "last_month", as_amount},
        {"change", "change_percent", as_change},
        {"budget", "budget", as_budget},
        {"tokens", "tokens", as_count},
        {"all estimates", "estimated", as_amount_if_any},
        {0},
    };
    AUTO_FREE char *period = spend_period(report);
    AUTO_FREE char *freshness = spend_freshness(report, now);
    AUTO_FREE char *caveats = spend_caveats(report);
    sheet_text(sheet, TONE_STRONG, "%s", period);
    sheet_text(sheet, TONE_QUIET, "%s", freshness);
    sheet_gap(sheet);

    AUTO_JSON json_t *rows = json_copy(json_object_get(report, "rows"));
    size_t i = 0;
    json_t *total = NULL;
    bool estimated = false;
    json_array_foreach (json_object_get(report, "totals"), i, total) {
        json_t *row = json_copy(total);
        estimated |= json_decimal(total, "unbilled") != 0;
        json_set_text(row, by, "Total");
        json_array_append_new(rows, row);
    }
    if (json_array_size(rows) == 0) {
        sheet_text(sheet, TONE_QUIET, "No spend.");
        return;
    }
    add_table(sheet, columns, rows);
    if (estimated) {
        sheet_gap(sheet);
        sheet_text(
            sheet, TONE_QUIET,
            "So far is the bill, plus the estimates for the time that it does not yet cover.");
    }
    if (*caveats)
        sheet_text(sheet, TONE_QUIET, "Estimates: %s", caveats);
}

void describe_budgets(struct sheet *sheet, const json_t *reply, UNUSED int64_t now)
{
    static const struct text_column columns[] = {
        {"team", "team", NULL},
        {"user", "user", NULL},
        {"month", "month", NULL},
        {"cur", "currency", NULL},
        {"budget", "budget", as_amount},
        {"so far", "so_far", as_amount},
        {"used", "budget", as_budget},
        {"blocks", "blocks", as_yes},
        {0},
    };
    if (json_array_size(json_object_get(reply, "rows")))
        add_table(sheet, columns, json_object_get(reply, "rows"));
    else
        sheet_text(sheet, TONE_QUIET, "No budgets. Set one with: spend budget AMOUNT --user EMAIL");
}

void describe_imports(struct sheet *sheet, const json_t *reply, UNUSED int64_t now)
{
    static const struct text_column columns[] = {
        {"id", "id", NULL},         {"time", "time", as_local_time},
        {"by", "actor", NULL},      {"status", "status", NULL},
        {"rows", "rows", as_count}, {"months", "months", NULL},
        {"files", "files", NULL},   {0},
    };
    if (json_array_size(json_object_get(reply, "rows")))
        add_table(sheet, columns, json_object_get(reply, "rows"));
    else
        sheet_text(sheet, TONE_QUIET, "No bill has been imported. Start with: spend import FILE");
}

/* An import is checked against its source, so nothing is rounded here. */
static char *as_exact(const json_t *row, const char *field)
{
    AUTO_FREE char *rows_field = xasprintf("%s_rows", field);
    AUTO_FREE char *count = text_count(json_number(row, rows_field));
    if (!json_number(row, rows_field))
        return xstrdup("-");
    return xasprintf("%s in %s row%s", json_text(row, field), count,
                     text_plural(json_number(row, rows_field)));
}

void describe_import_changes(struct sheet *sheet, const json_t *import)
{
    const bool undone = text_equal(json_text(import, "status"), "undone");
    const struct text_column columns[] = {
        {"month", "month", NULL},
        {"cur", "currency", NULL},
        {undone ? "removed" : "added", "added", as_exact},
        {undone ? "brought back" : "replaced", "replaced", as_exact},
        {undone ? NULL : "left out", "left_out", as_exact},
        {0},
    };
    bool any = false;
    size_t i = 0;
    const json_t *change = NULL;
    json_array_foreach (json_object_get(import, "changes"), i, change)
        any |= json_number(change, "added_rows") || json_number(change, "replaced_rows") ||
               (!undone && json_number(change, "left_out_rows"));
    if (any)
        add_table(sheet, columns, json_object_get(import, "changes"));
    else
        sheet_text(sheet, TONE_QUIET, "No change to any amount%s.",
                   undone ? ": none of its rows counted" : "");
}

/* The Spend screen's view: a live report, of which only the rows near the screen are fetched. */
#include "tui/spend/view.h"
#include "api/model/billing_day.h"
#include "base/text.h"
#include "tui/spend/spend.h"
#include "widgets/plot.h"

#include <stdlib.h>

enum {
    ROOMY_HEIGHT = 28,
    LEAST_ROWS = 4,
    MOST_TOTALS = 3,
};

static bool is_stale(const struct spend_view *spend, const struct console *console)
{
    return !console_is_connected(console) || spend->poller.error.code != ERROR_NONE ||
           (!json_equal(spend->answered, spend->query) && poller_is_slow(&spend->poller));
}

static void draw_heading(const struct spend_view *spend, const struct console *console,
                         struct area *area)
{
    AUTO_FREE char *period = spend_period(spend->report);
    AUTO_FREE char *caveats = spend_caveats(spend->report);
    AUTO_FREE char *freshness = spend_freshness(spend->report, api_now(console->api));
    struct area line = area_inset(area_take_top(area, 1), 0, 1);
    if (is_stale(spend, console))
        draw_right(&line, STYLE(TONE_WARN, .bold = true), "  stale");
    draw_text(&line, STYLE(TONE_STRONG, .bold = true), period);
    area_take_left(&line, 2);
    draw_right(&line, STYLE(TONE_QUIET), caveats);

    line = area_inset(area_take_top(area, 1), 0, 1);
    if (spend->poller.error.cause)
        draw_text(&line, STYLE(TONE_WARN), spend->poller.error.cause);
    else
        draw_text(&line, STYLE(TONE_QUIET), freshness);
}

static void draw_groupings(const struct spend_view *spend, struct console *console,
                           struct area line)
{
    static const char *const labels[BY_COUNT] = {"person", "team",   "project", "model",
                                                 "day",    "tokens", "location"};
    const int64_t count = json_number(spend->report, "count");
    AUTO_FREE char *number = text_count(count);
    AUTO_FREE char *rows = xasprintf(" %s row%s", number, text_plural(count));
    line = area_inset(line, 0, 1);
    draw_right(&line, STYLE(TONE_QUIET), rows);
    draw_text(&line, STYLE(TONE_QUIET), "by ");
    for (enum spend_by by = 0; by < BY_COUNT; by++) {
        const bool chosen = by == spend_view_by(spend);
        const struct area from = line;
        draw_format(&line, STYLE(chosen ? TONE_ACCENT : TONE_QUIET, .bold = chosen),
                    chosen ? "[%s]" : " %s ", labels[by]);
        click_targets_add(&console->click_targets, from, line.x, CLICK_VIEW, -1 - (int)by);
    }
    if (*json_text(spend->query, "q"))
        draw_format(&line, STYLE(TONE_STRONG), " /%s", json_text(spend->query, "q"));
}

/* Of the first currency. Days that the bill does not wholly cover rest on estimates. */
static void draw_chart(const struct spend_view *spend, struct area area)
{
    const json_t *total = json_array_get(json_object_get(spend->report, "totals"), 0);
    const json_t *daily = json_object_get(total, "daily");
    const int64_t through = json_time(spend->report, "billed_through");
    int month = 0;
    month_parse(json_text(spend->report, "month"), &month);
    const int billed_days = !json_decimal(total, "unbilled") ? 31
                            : through ? billing_day(through) - month_first_day(month)
                                      : 0;

    struct bar bars[31];
    const size_t count = LESSER(json_array_size(daily), COUNT(bars));
    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(daily, i));
        decimal amount = 0;
        decimal_parse(text ? text : "", &amount);
        bars[i] = (struct bar){(double)amount / (double)DECIMAL_ONE,
                               (int)i < billed_days ? TONE_ACCENT : TONE_WARN};
    }
    struct area line = area_inset(area_take_top(&area, 1), 0, 1);
    draw_format(&line, STYLE(TONE_QUIET), "%s a day", json_text(total, "currency"));
    if (billed_days < (int)count)
        draw_format(&line, STYLE(TONE_WARN), "   with estimates from day %d",
                    GREATER(billed_days, 0) + 1);
    plot_bars(bars, count, area_inset(area, 0, 1));
}

static struct row_look look_of(const void *stale, UNUSED const json_t *row)
{
    return (struct row_look){.faded = *(const bool *)stale};
}

/* Drawn as a table of its own, whose titles the rows above then cover. */
static void draw_totals(const struct spend_view *spend, struct table table, struct area area)
{
    AUTO_JSON json_t *totals = json_deep_copy(json_object_get(spend->report, "totals"));
    size_t i = 0;
    json_t *total = NULL;
    json_array_foreach (totals, i, total) {
        AUTO_FREE char *label = xasprintf("Total, %s", json_text(total, "currency"));
        json_set_text(total, json_text(spend->report, "by"), label);
        json_object_set_new(total, "is_total", json_true());
        json_object_set_new(total, "days_so_far", json_integer(spend_days_so_far(spend->report)));
    }
    table.rows = totals;
    table.first = 0;
    table.selected = -1;
    table_draw(&table, area);
    const struct area rule = area_take_top(&area, 1);
    const int count = (int)json_array_size(totals);
    AUTO_FREE char *title =
        count > area.height ? xasprintf("totals for %d of %d currencies; 'spend report' has all",
                                        area.height, count)
                            : xstrdup("");
    draw_fill(rule, STYLE(TONE_PLAIN));
    draw_rule(area_inset(rule, 0, 1), title);
}

/* Half of an amount would read as another amount. */
static void draw_if_whole(struct area *line, const char *label, decimal amount)
{
    AUTO_FREE char *text = xasprintf("; %s %s", label, decimal_shown(amount, 2).text);
    if (text_width(text) <= line->width)
        draw_text(line, STYLE(TONE_QUIET), text);
}

static void draw_selected(const json_t *row, struct area line)
{
    AUTO_FREE char *sum = spend_sum_in_words(row);
    line = area_inset(line, 0, 1);
    draw_format(&line, STYLE(TONE_PLAIN), " ▸%s", sum);
    if (*json_text(row, "budget"))
        draw_if_whole(&line, "budget", json_decimal(row, "budget"));
    if (json_decimal(row, "estimated"))
        draw_if_whole(&line, "all estimates", json_decimal(row, "estimated"));
    if (text_width(json_text(row, "name")) + 2 <= line.width)
        draw_right(&line, STYLE(TONE_QUIET), json_text(row, "name"));
}

static void draw_rows(struct spend_view *spend, struct console *console, struct area area)
{
    const int count = (int)json_number(spend->report, "count");
    const int totals = (int)json_array_size(json_object_get(spend->report, "totals"));
    const struct area selected = area_take_bottom(&area, area.height > LEAST_ROWS + 3);
    const struct area foot = area_take_bottom(&area, LESSER(totals, MOST_TOTALS) + 1);
    console->page_rows = spend->height = GREATER(area.height - 1, 1);
    spend->top = LESSER(GREATER(spend->top, spend->selected - spend->height + 1), spend->selected);
    spend->top = GREATER(LESSER(spend->top, count - spend->height), 0);

    struct column columns[SPEND_COLUMNS];
    spend_columns(spend->report, columns);
    const bool stale = is_stale(spend, console);
    const char *sort = spend_sort(spend);
    const json_t *rows = json_object_get(spend->report, "rows");
    const struct table table = {columns,
                                rows,
                                spend->top - spend->offset,
                                spend->selected - spend->offset,
                                .sort_field = sort + (*sort == '-'),
                                .descending = *sort == '-',
                                .look = look_of,
                                .context = &stale};
    table_draw(&table, area);
    draw_totals(spend, table, foot);
    if (spend_view_row(spend))
        draw_selected(spend_view_row(spend), selected);
    area_take_top(&area, 1);
    for (int row = spend->top; table.first >= 0 && row < count && area.height > 0; row++)
        click_targets_add(&console->click_targets, area_take_top(&area, 1), area.x + area.width,
                          CLICK_VIEW, row);
}

static void spend_draw(struct view *view, struct console *console, struct area area)
{
    struct spend_view *spend = spend_view_of(view);
    spend_follow_typing(console);
    if (!spend->report) {
        struct area line = area_inset(area, 1, 3);
        spend->height = area.height;
        draw_text(&line, STYLE(TONE_QUIET),
                  spend->poller.error.cause ? spend->poller.error.cause : "Loading…");
        return;
    }
    const bool has_rows = json_number(spend->report, "count") > 0;
    const bool roomy = area.height >= ROOMY_HEIGHT;
    const enum spend_by by = spend_view_by(spend);
    /* On a small screen, a team's people need the lines more than its chart does. */
    const bool wants_chart = by == BY_DAY || (view->below && by != BY_USER);
    draw_heading(spend, console, &area);
    if (has_rows && (roomy || (wants_chart && area.height > 13)))
        draw_chart(spend, area_take_top(&area, roomy ? 11 : 7));
    draw_groupings(spend, console, area_take_top(&area, 1));
    if (has_rows) {
        draw_rows(spend, console, area);
        return;
    }
    struct area line = area_inset(area, 1, 3);
    draw_text(&line, STYLE(TONE_QUIET),
              *json_text(spend->query, "q") ? "Nothing matches. Esc clears the filter."
              : roles_permit(console->roles, PERMIT_IMPORT_SPEND)
                  ? "No spend. [ goes back a month, and  :spend import FILE  reads a bill."
                  : "No spend. [ goes back a month.");
}

enum {
    READ_AHEAD = 30 /* rows on either side of the screen */
};

static int row_count(const struct spend_view *spend)
{
    return (int)json_number(spend->report, "count");
}

static bool is_answered(const struct spend_view *spend)
{
    return spend->report && json_equal(spend->answered, spend->query);
}

static const json_t *row_at(const struct spend_view *spend, int index)
{
    return json_array_get(json_object_get(spend->report, "rows"), (size_t)(index - spend->offset));
}

const json_t *spend_view_row(const struct spend_view *spend)
{
    return is_answered(spend) ? row_at(spend, spend->selected) : NULL;
}

static char *key_of(const struct spend_view *spend, const json_t *row)
{
    return row ? xasprintf("%s %s", json_text(row, json_text(spend->report, "by")),
                           json_text(row, "currency"))
               : NULL;
}

static void select_row(struct spend_view *spend, int index)
{
    spend->selected = GREATER(LESSER(index, row_count(spend) - 1), 0);
    free(spend->selected_key);
    spend->selected_key = key_of(spend, row_at(spend, spend->selected));
}

/* The selection stays on its row as amounts move and the order with them. */
static void on_report(void *context, json_t *report)
{
    struct spend_view *spend = context;
    json_keep(&spend->report, report);
    json_keep(&spend->answered, spend->asked);
    spend->offset = spend->asked_offset;
    int selected = spend->selected;
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (json_object_get(report, "rows"), i, row) {
        AUTO_FREE char *key = key_of(spend, row);
        if (text_equal(key, spend->selected_key))
            selected = spend->offset + (int)i;
        json_object_set_new(row, "days_so_far", json_integer(spend_days_so_far(report)));
    }
    if (is_answered(spend))
        select_row(spend, selected);
}

static bool holds_screen(const struct spend_view *spend)
{
    const int last = LESSER(spend->top + spend->height, row_count(spend)) - 1;
    return last < 0 || (row_at(spend, LESSER(spend->top, last)) && row_at(spend, last));
}

static void work(struct view *view)
{
    struct spend_view *spend = spend_view_of(view);
    if (!poller_due(&spend->poller, !is_answered(spend) || !holds_screen(spend)))
        return;
    json_decref(spend->asked);
    spend->asked = json_copy(spend->query);
    spend->asked_offset = GREATER(spend->top - READ_AHEAD, 0);
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/spend?daily=on&offset=%d&limit=%d", spend->asked_offset,
               spend->top - spend->asked_offset + spend->height + READ_AHEAD);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (spend->query, name, value)
        api_add_parameter(&path, name, json_string_value(value));
    poller_send(&spend->poller, buf_text(&path));
}

void spend_view_set(struct spend_view *spend, const char *name, const char *value)
{
    if (text_equal(json_text(spend->query, name), value ? value : ""))
        return;
    json_object_del(spend->query, name);
    json_set_nonempty(spend->query, name, value);
    poller_redirect(&spend->poller);
    if (text_equal(name, "month"))
        return;
    spend->selected = spend->top = 0;
    string_release(&spend->selected_key);
}

enum spend_by spend_view_by(const struct spend_view *spend)
{
    enum spend_by by = BY_COUNT - 1;
    while (by > BY_USER && !text_equal(spend_by_names[by], json_text(spend->query, "by")))
        by--;
    return by;
}

static void invalidate(struct view *view, const char *resource)
{
    if (!resource || text_equal(resource, view->screen->resource->name))
        poller_invalidate(&spend_view_of(view)->poller);
}

static void move(struct view *view, int rows)
{
    struct spend_view *spend = spend_view_of(view);
    select_row(spend, spend->selected + rows);
}

/* The value is a row, or negative for a grouping. */
static bool click(struct view *view, int target)
{
    struct spend_view *spend = spend_view_of(view);
    const bool again = target == spend->selected;
    if (target < 0)
        spend_view_set(spend, "by", spend_by_names[-target - 1]);
    else
        select_row(spend, target);
    return again;
}

/* A team opens on its people, a person or project on models, and a model on kinds of token. */
static json_t *selected(struct view *view)
{
    static const char *const next[BY_COUNT] = {
        [BY_USER] = "model", [BY_TEAM] = "user", [BY_PROJECT] = "model", [BY_MODEL] = "kind"};
    const struct spend_view *spend = spend_view_of(view);
    const enum spend_by by = spend_view_by(spend);
    const char *key = json_text(spend_view_row(spend), spend_by_names[by]);
    if (!*key || !next[by])
        return NULL;
    json_t *query = json_copy(spend->query);
    json_object_del(query, "q");
    json_object_del(query, "sort");
    json_set_text(query, spend_by_names[by], key);
    json_set_text(query, "by", text_equal(key, UNATTRIBUTED) ? "project" : next[by]);
    return link_to_spend(query, key);
}

static bool is_ready(const struct view *view)
{
    const struct spend_view *spend = (const struct spend_view *)view;
    return spend->poller.error.code != ERROR_NONE ||
           (is_answered(spend) && (spend_view_row(spend) || row_count(spend) == 0));
}

static void free_view(struct view *view)
{
    struct spend_view *spend = spend_view_of(view);
    poller_stop(&spend->poller);
    json_decref(spend->query);
    json_decref(spend->report);
    json_decref(spend->asked);
    json_decref(spend->answered);
    free(spend->selected_key);
    free(spend);
}

static const struct view_kind kind = {work,  invalidate, spend_draw,           move,
                                      click, selected,   .is_ready = is_ready, .free = free_view};

struct view *spend_view_new(struct api *api, const char *parameters, const char *title)
{
    struct spend_view *spend = xcalloc(1, sizeof *spend);
    *spend =
        (struct spend_view){{&kind, &spend_screen, .title = xstrdup(title)},
                            .query = *parameters ? json_loads(parameters, 0, NULL) : json_object()};
    poller_start(&spend->poller, api, SECOND / 4, on_report, spend);
    spend->poller.longest_pause = spend_screen.refresh;
    return &spend->view;
}

struct spend_view *spend_view_of(struct view *view)
{
    return view->kind == &kind ? (struct spend_view *)view : NULL;
}

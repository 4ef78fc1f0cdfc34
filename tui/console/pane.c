#include "tui/console/pane.h"

#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/console/console.h"
#include "widgets/prompt.h"

#include <stdlib.h>

static bool is_stale(const struct console *console)
{
    const struct pane *pane = console->pane;
    const struct window *window = &pane->window;
    return !console_is_connected(console) || pane->filter_error.code != ERROR_NONE ||
           window->poller.error.code != ERROR_NONE ||
           (!window->answered && poller_is_slow(&window->poller));
}

/* "1 person, 20+ laptops" */
static char *count_matches(const struct window *window)
{
    struct buf text = {0};
    for (size_t first = 0, end = 0; first < json_array_size(window->rows); first = end) {
        const char *kind = json_text(json_array_get(window->rows, first), "kind");
        while (end < json_array_size(window->rows) &&
               text_equal(json_text(json_array_get(window->rows, end), "kind"), kind))
            end++;
        const struct screen *screen = screen_of_kind(kind);
        const char *plural = screen && end - first > 1 ? screen->irregular_plural : NULL;
        buf_printf(&text, "%s%zu%s %s%s", first ? ", " : "", end - first,
                   json_flag(window->more_kinds, kind) ? "+" : "",
                   plural ? plural : kind_in_words(kind),
                   plural ? "" : text_plural((int64_t)(end - first)));
    }
    return buf_take(&text);
}

/* A short list counts itself, and so never waits for the count or disagrees with it. */
static char *count_text(const struct pane *pane)
{
    const struct window *window = &pane->window;
    const bool whole =
        window->answered && !window->more_before && !window->more_after && !window->ceiling;
    const int64_t matching =
        whole ? (int64_t)json_array_size(window->rows) - window->selected_left : pane->matching;
    const struct resource *resource = pane->view.screen->resource;
    const bool capped =
        pane->view.screen->is_log && *window->filter && matching == LOG_MOST_COUNTED;
    if (!whole && pane->counter.error.code == ERROR_NOT_SERVED)
        return xasprintf("%s, uncounted", resource->name);
    AUTO_FREE char *number = text_count(matching);
    AUTO_FREE char *some =
        matching < 0 ? xstrdup("…") : xasprintf("%s%s", number, capped ? "+" : "");
    AUTO_FREE char *all = text_count(GREATER(pane->total, matching));
    if (*window->filter && !*pane->scope && pane->total)
        return xasprintf("%s of %s", some, all);
    return xasprintf("%s %s", some, matching == 1 ? resource->singular : resource->name);
}

static char *log_state(const struct console *console)
{
    const struct window *window = &console->pane->window;
    const json_t *newest = json_array_get(console->strip, json_array_size(console->strip) - 1);
    int64_t ceiling = 0;
    if (window->following)
        return xstrdup("following  ");
    if (!window->ceiling || *window->filter || !text_to_number(window->ceiling, &ceiling) ||
        json_number(newest, "seq") <= ceiling)
        return xstrdup("paused  ");
    AUTO_FREE char *count = text_count(json_number(newest, "seq") - ceiling);
    return xasprintf("paused, %s new  ", count);
}

static void draw_state(const struct console *console, struct area *line)
{
    const struct pane *pane = console->pane;
    if (pane->window.poller.error.code == ERROR_NOT_SERVED)
        return;
    AUTO_FREE char *count =
        pane->window.resource->spans ? count_matches(&pane->window) : count_text(pane);
    draw_right(line, STYLE(TONE_QUIET), count);
    area_take_right(line, pane->view.screen->is_log ? 0 : 2);
    if (pane->view.screen->is_log) {
        AUTO_FREE char *state = log_state(console);
        draw_right(line, STYLE(pane->window.following ? TONE_GOOD : TONE_WARN), state);
    }
    if (pane->window.pruned_until) {
        AUTO_FREE char *pruned =
            xasprintf("incomplete to %.10s  ", clock_local(pane->window.pruned_until).text);
        draw_right(line, STYLE(TONE_WARN), pruned);
    }
    if (json_object_size(pane->marks)) {
        AUTO_FREE char *marked = xasprintf("%zu marked  ", json_object_size(pane->marks));
        draw_right(line, STYLE(TONE_WARN, .bold = true), marked);
    }
    if (pane->window.selected_left)
        draw_right(line, STYLE(TONE_WARN), "selected row no longer matches  ");
    if (is_stale(console) && json_array_size(pane->window.rows))
        draw_right(line, STYLE(TONE_WARN, .bold = true), "stale  ");
}

static void draw_filter_line(const struct console *console, struct area line)
{
    line = area_inset(line, 0, 1);
    struct area least = area_take_left(&line, line.width / 3);
    draw_state(console, &line);
    least.width += line.width;
    if (console->prompting == PROMPT_FILTER) {
        prompt_draw(least, "/");
    } else if (*console->pane->typed) {
        draw_text(&least, STYLE(TONE_ACCENT, .bold = true), "/");
        draw_text(&least, STYLE(TONE_STRONG), console->pane->typed);
    } else {
        draw_text(&least, STYLE(TONE_QUIET), console->pane->scope);
    }
}

static struct row_look look_of(const void *context, const json_t *row)
{
    const struct console *console = context;
    const struct pane *pane = console->pane;
    const char *key = json_text(row, pane->view.screen->resource->key);
    return (struct row_look){.marked = json_object_get(pane->marks, key) != NULL,
                             .faded = is_stale(console)};
}

static void draw_empty(const struct pane *pane, struct area area)
{
    AUTO_SHEET struct sheet sheet = {0};
    if (pane->window.poller.error.code == ERROR_NOT_SERVED)
        sheet_text(&sheet, TONE_QUIET, "This screen needs a route that this portal lacks.");
    else if (!pane->window.answered)
        sheet_text(&sheet, TONE_QUIET, "%s", pane->window.poller.error.cause ? "" : "Loading…");
    else if (*pane->window.filter)
        sheet_text(&sheet, TONE_QUIET, "Nothing matches. Esc %s.",
                   *pane->typed && !pane->window.resource->spans ? "clears the filter"
                                                                 : "goes back");
    else
        sheet_text(&sheet, TONE_QUIET, "%s", pane->view.screen->when_empty);
    area_take_top(&area, 2);
    sheet_draw(&sheet, area_inset(area, 0, 3), &(int){0});
}

static void list_draw(struct view *view, struct console *console, struct area area)
{
    struct pane *pane = pane_of(view);
    struct window *window = &pane->window;
    draw_filter_line(console, area_take_top(&area, 1));
    console->page_rows = area.height - 1;
    pane->width = area.width;
    pane->unseen = !window_is_settled(window);
    window_set_height(window, area.height - 1);
    table_draw(&(struct table){pane->view.screen->columns, window->rows, window->top,
                               window->following ? -1 : window->selected,
                               .sort_field = view->screen->is_log || !window->sort.field
                                                 ? NULL
                                                 : window->sort.field->name,
                               .descending = window->sort.descending, .words = &pane->words,
                               .now = api_now(console->api), .look = look_of, .context = console},
               area);
    if (json_array_size(window->rows) == 0)
        draw_empty(pane, area);
    area_take_top(&area, 1);
    for (int row = GREATER(window->top, 0);
         row < (int)json_array_size(window->rows) && area.height > 0; row++)
        click_targets_add(&console->click_targets, area_take_top(&area, 1), area.x + area.width,
                          CLICK_VIEW, row);
}

static void on_count(void *context, json_t *counts)
{
    struct pane *pane = context;
    const bool current = text_equal(pane->counted_filter, pane->window.filter);
    pane->matching = current ? json_number(counts, "matching") : -1;
    pane->total = json_number(counts, "total");
}

static void free_pane(struct view *view)
{
    struct pane *pane = pane_of(view);
    pane_clear_marks(pane);
    window_stop(&pane->window);
    free(pane->scope);
    poller_stop(&pane->counter);
    free(pane->typed);
    free(pane->typed_before);
    error_clear(&pane->filter_error);
    strlist_free(&pane->words);
    json_decref(pane->marks);
    free(pane->counted_filter);
    free(pane);
}

/* Counting starts only once the rows are in, so it never delays them. */
static void work(struct view *view)
{
    struct pane *pane = pane_of(view);
    window_work(&pane->window);
    if (!pane->window.answered || view->screen->resource->spans ||
        !poller_due(&pane->counter, pane->matching < 0))
        return;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s/count", pane->view.screen->resource->name);
    api_add_parameter(&path, "q", pane->window.filter);
    if (view->screen->is_log)
        buf_printf(&path, "%cmost=%d", *pane->window.filter ? '&' : '?', LOG_MOST_COUNTED);
    string_set(&pane->counted_filter, pane->window.filter);
    poller_send(&pane->counter, buf_text(&path));
}

static void invalidate(struct view *view, const char *resource)
{
    struct pane *pane = pane_of(view);
    const struct resource *own = view->screen->resource;
    bool concerned = !resource || text_equal(resource, own->name);
    for (const struct resource *const *each = own->spans; each && *each; each++)
        concerned |= text_equal(resource, (*each)->name);
    if (!concerned)
        return;
    poller_invalidate(&pane->counter);
    if (!pane->window.ceiling)
        poller_invalidate(&pane->window.poller);
}

static void collect_words(struct pane *pane)
{
    AUTO_FILTER struct filter filter = {0};
    AUTO_ERROR struct error none = {0};
    strlist_free(&pane->words);
    filter_parse(&filter, pane->view.screen->resource, pane->typed, 0, &none);
    for (const struct term *term = filter.terms; term != filter.terms + filter.count; term++)
        if (!term->negated && (!term->field || term->field->kind == FIELD_TEXT))
            for (size_t i = 0; i < term->values.count; i++)
                strlist_add(&pane->words, term->values.items[i]);
}

void pane_set_filter(struct pane *pane, const char *typed, bool keep_selection)
{
    string_set(&pane->typed, typed);
    error_clear(&pane->filter_error);
    AUTO_FREE char *whole = xasprintf("%s %s", pane->scope, typed);
    AUTO_FREE char *filter =
        filter_for_portal(pane->view.screen->resource, whole, &pane->filter_error);
    if (!filter || text_equal(filter, pane->window.filter))
        return;
    /* Marks that outlived their filter would be acted on while nobody could see them. */
    pane->marks_dropped += json_object_size(pane->marks);
    pane_clear_marks(pane);
    if (pane->view.screen->is_log)
        window_follow(&pane->window);
    window_set_filter(&pane->window, filter, keep_selection);
    pane->matching = -1;
    pane->unseen = true;
    poller_redirect(&pane->counter);
    collect_words(pane);
}

void pane_next_sort(struct pane *pane)
{
    const struct column *columns = pane->view.screen->columns;
    const struct field *first = NULL;
    const struct field *next = NULL;
    bool passed = false;
    for (size_t i = 0; columns[i].title && !next; i++) {
        const struct field *field = resource_field(pane->view.screen->resource, columns[i].field);
        const bool offered =
            (field->traits & FIELD_SORTS) && table_shows_column(columns, i, pane->width);
        first = first || !offered ? first : field;
        next = passed && offered ? field : NULL;
        passed |= field == pane->window.sort.field;
    }
    next = next ? next : first;
    if (!next)
        return;
    const bool latest_first = next->kind == FIELD_TIME && !(next->traits & FIELD_AHEAD);
    window_set_sort(&pane->window, (struct sort){next, latest_first});
}

void pane_toggle_mark(struct pane *pane)
{
    json_t *row = window_selected(&pane->window);
    AUTO_FREE char *key = resource_key(pane->view.screen->resource, row);
    if (row && json_object_del(pane->marks, key) != 0)
        json_object_set(pane->marks, key, row);
}

static void on_all_rows(void *context, json_t *page, const struct error *err)
{
    struct pane *pane = context;
    pane->marking = NULL;
    if (err) {
        error_copy(&pane->marking_error, err);
    } else if (*json_text(page, "next")) {
        error_set(&pane->marking_error, ERROR_USAGE, "more than %d match", PAGE_MAX_ROWS);
        error_set_next(&pane->marking_error, "Nothing was marked. Narrow the filter.");
    } else {
        size_t i = 0;
        json_t *row = NULL;
        json_array_foreach (json_object_get(page, "rows"), i, row) {
            AUTO_FREE char *key = resource_key(pane->view.screen->resource, row);
            json_object_set(pane->marks, key, row);
        }
    }
    pane->unseen = true;
}

void pane_mark_all(struct pane *pane)
{
    AUTO_BUF struct buf path = {0};
    window_add_path(&pane->window, PAGE_MAX_ROWS, &path);
    api_cancel(pane->marking);
    pane->marking =
        api_send(pane->counter.api,
                 &(struct api_request){buf_text(&path), .done = on_all_rows, .context = pane});
}

void pane_clear_marks(struct pane *pane)
{
    api_cancel(pane->marking);
    pane->marking = NULL;
    error_clear(&pane->marking_error);
    json_object_clear(pane->marks);
}

json_t *pane_marked_rows(const struct pane *pane)
{
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (pane->window.rows, i, row) {
        AUTO_FREE char *key = resource_key(pane->view.screen->resource, row);
        if (json_object_get(pane->marks, key))
            json_object_set(pane->marks, key, row);
    }
    json_t *rows = json_array();
    const char *key = NULL;
    json_object_foreach (pane->marks, key, row)
        json_array_append(rows, row);
    return rows;
}

static bool is_ready(const struct view *view)
{
    const struct pane *pane = (const struct pane *)view;
    return window_is_settled(&pane->window) && !pane->unseen && !pane->marking;
}

int pane_only_row(const struct pane *pane, const struct resource *resource)
{
    const struct window *window = &pane->window;
    if (window_is_single(window))
        return 0;
    int only = -1;
    for (size_t i = 0; window->resource->spans && i < json_array_size(window->rows); i++) {
        if (!text_equal(json_text(json_array_get(window->rows, i), "kind"), resource->singular))
            continue;
        if (only >= 0 || window->selected_left)
            return -1;
        only = (int)i;
    }
    return only;
}

static void move(struct view *view, int rows)
{
    struct window *window = &pane_of(view)->window;
    if (rows == FAR && view->screen->is_log)
        window_follow(window);
    else if (abs(rows) == FAR)
        window_jump(window, rows > 0 ? AIM_END : AIM_START);
    else if (rows < 0 || !window->following)
        window_move(window, rows);
}

static bool click(struct view *view, int index)
{
    struct window *window = &pane_of(view)->window;
    const bool again = !window->following && window->selected == index;
    window_pause(window);
    window_select(window, index);
    return again;
}

static json_t *selected(struct view *view)
{
    const struct resource *resource = view->screen->resource;
    json_t *row = window_selected(&pane_of(view)->window);
    for (const struct resource *const *each = resource->spans; each && *each; each++)
        if (text_equal(json_text(row, "kind"), (*each)->singular))
            return link_to_row(*each, json_object_get(row, "row"));
    return resource->spans ? NULL : link_to_row(resource, row);
}

static const struct view_kind kind = {work,     invalidate, list_draw, move,     click,
                                      selected, NULL,       is_ready,  free_pane};

struct pane *pane_of(struct view *view)
{
    return view->kind == &kind ? (struct pane *)view : NULL;
}

struct view *pane_new(struct api *api, const struct screen *screen, const char *scope,
                      const char *title)
{
    struct pane *pane = xcalloc(1, sizeof *pane);
    *pane = (struct pane){{&kind, screen, .title = xstrdup(title)},
                          .scope = xstrdup(scope),
                          .marks = json_object(),
                          .matching = -1,
                          .unseen = true};
    window_start(&pane->window, api, screen->resource, screen->is_log);
    pane->window.poller.longest_pause = screen->refresh;
    poller_start(&pane->counter, api, SECOND, on_count, pane);
    pane_set_filter(pane, "", false);
    return &pane->view;
}

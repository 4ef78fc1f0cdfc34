/* A screen's list: the filter line, with what there is to say about the rows, and the table. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/console/console.h"
#include "widgets/prompt.h"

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
        const bool people = end - first > 1 && text_equal(kind, users_resource.singular);
        buf_printf(&text, "%s%zu%s %s%s", first ? ", " : "", end - first,
                   json_flag(window->more_kinds, kind) ? "+" : "",
                   people ? "people" : kind_in_words(kind),
                   people ? "" : text_plural((int64_t)(end - first)));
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

static void draw_emptiness(const struct pane *pane, struct area area)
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

void list_draw(struct view *view, struct console *console, struct area area)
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
        draw_emptiness(pane, area);
    area_take_top(&area, 1);
    for (int row = GREATER(window->top, 0);
         row < (int)json_array_size(window->rows) && area.height > 0; row++)
        spots_add(&console->spots, area_take_top(&area, 1), area.x + area.width, SPOT_VIEW, row);
}

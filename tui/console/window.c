#include "tui/console/window.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>

#define LOG_PAUSE (SECOND / 20)
#define LIST_PAUSE (SECOND / 5)

/* A longer move takes several requests, which keeps what is held in memory small. */
enum {
    MOST_PENDING_MOVES = 80
};

static int row_count(const struct window *window)
{
    return (int)json_array_size(window->rows);
}

json_t *window_selected(const struct window *window)
{
    return window->following ? NULL : json_array_get(window->rows, (size_t)window->selected);
}

static void scroll_to_selection(struct window *window)
{
    window->top = LESSER(window->top, LESSER(window->selected, row_count(window) - window->height));
    window->top = GREATER(window->top, GREATER(window->selected - window->height + 1, 0));
}

static bool same_row(const struct window *window, const json_t *a, const json_t *b)
{
    const char *key = window->resource->key;
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static int index_of(const struct window *window, const json_t *rows, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (same_row(window, json_array_get(rows, i), row))
            return (int)i;
    return -1;
}

/* Where the selection belongs in newly arrived rows, or -1 if they are not the ones wanted. */
static int place_selection(const struct window *window, const json_t *rows)
{
    const int kept = index_of(window, rows, window_selected(window));
    if (window->aim == AIM_SELECTION && window_selected(window))
        return kept;
    if (window->asked_aim == AIM_END)
        return window->aim == AIM_START ? -1 : GREATER((int)json_array_size(rows) - 1, 0);
    if (window->asked_aim != AIM_START || window->aim == AIM_END)
        return -1;
    return window->prefers_selection && kept >= 0 && kept < window->height ? kept : 0;
}

/* If the selected row no longer matches the filter, the portal returns it as the page's anchor.
 * This puts it back among the rows. */
static bool restore_anchor(const struct window *window, json_t *page)
{
    const json_t *anchor = json_object_get(page, "anchor");
    json_t *row = json_object_get(anchor, "row");
    return window->aim == AIM_SELECTION && same_row(window, row, window_selected(window)) &&
           json_array_insert(json_object_get(page, "rows"), (size_t)json_number(anchor, "index"),
                             row) == 0;
}

/* Makes the anchor here when the portal sends none: in a search, which has only one page, or with a
 * portal that does not implement anchors. Asking again would bring the same page for ever. */
static void supply_anchor(const struct window *window, json_t *page)
{
    const json_t *rows = json_object_get(page, "rows");
    json_t *selected = window_selected(window);
    if (selected && index_of(window, rows, selected) < 0)
        json_object_set_new(page, "anchor",
                            json_pack("{sOsi}", "row", selected, "index",
                                      LESSER(window->selected, (int)json_array_size(rows))));
}

static void on_page(void *context, json_t *page)
{
    struct window *window = context;
    json_t *rows = json_object_get(page, "rows");
    const bool asked_around_selection =
        window->asked_aim == AIM_SELECTION &&
        same_row(window, window->asked_row, window_selected(window));
    if (window->resource->spans ||
        (asked_around_selection && !json_is_object(json_object_get(page, "anchor"))))
        supply_anchor(window, page);
    const bool selected_left = restore_anchor(window, page);
    const int selected = place_selection(window, rows);
    const bool current = window->asked_generation == window->generation;
    if (selected < 0 || (!current && window->aim == AIM_SELECTION)) {
        window->must_ask = true;
        return;
    }

    const bool was_at_start = window->top == 0 && !window->more_before;
    const int line = window->selected - window->top;
    json_keep(&window->rows, rows);
    json_keep(&window->more_kinds, json_object_get(page, "more"));
    window->pruned_until = GREATER(json_time(json_object_get(page, "pruned"), "until"),
                                   json_time(json_object_get(page, "archived"), "until"));
    window->more_before = *json_text(page, "previous") != '\0';
    window->more_after = *json_text(page, "next") != '\0';
    window->selected = selected;
    window->selected_left = selected_left;
    const bool from_start = window->aim == AIM_START || (was_at_start && !window->more_before);
    window->top = from_start || window->following ? 0 : selected - line;
    scroll_to_selection(window);
    if (!current)
        return;

    window->answered = true;
    window->aim = window->following ? AIM_END : AIM_SELECTION;
    const int pending_moves = window->pending_moves;
    window->pending_moves = 0;
    if (pending_moves)
        window_move(window, pending_moves);
}

void window_start(struct window *window, struct api *api, const struct resource *resource,
                  bool following)
{
    *window = (struct window){resource,
                              xstrdup(""),
                              .height = 1,
                              .following = following,
                              .rows = json_array(),
                              .aim = following ? AIM_END : AIM_START};
    AUTO_ERROR struct error none = {0};
    if (!resource->spans)
        sort_parse(resource, NULL, &window->sort, &none);
    poller_start(&window->poller, api, following ? LOG_PAUSE : LIST_PAUSE, on_page, window);
}

void window_stop(struct window *window)
{
    poller_stop(&window->poller);
    free(window->filter);
    free(window->ceiling);
    json_decref(window->rows);
    json_decref(window->more_kinds);
    json_decref(window->asked_row);
    *window = (struct window){0};
}

void window_add_path(const struct window *window, int limit, struct buf *path)
{
    AUTO_FREE char *sort = sort_format(window->sort);
    AUTO_BUF struct buf filter = {0};
    buf_add(&filter, window->filter);
    if (window->ceiling)
        buf_printf(&filter, " %s:<=%s", window->resource->key, window->ceiling);
    buf_printf(path, "/v1/%s?limit=%d", window->resource->name, LESSER(limit, PAGE_MAX_ROWS));
    api_add_parameter(path, "q", buf_text(&filter));
    api_add_parameter(path, "sort", sort);
}

/* The margin is bounded so that one page can always satisfy it, on any screen. */
static bool needs_read_ahead(const struct window *window)
{
    const int margin = LESSER(2 * window->height, PAGE_MAX_ROWS / 3);
    return !window->following &&
           ((window->more_before && window->selected < margin) ||
            (window->more_after && row_count(window) - window->selected <= margin));
}

void window_work(struct window *window)
{
    const bool urgent = window->must_ask || !window_is_settled(window) || needs_read_ahead(window);
    if (!poller_due(&window->poller, urgent))
        return;
    json_t *selected = window_selected(window);
    json_keep(&window->asked_row, selected);
    window->must_ask = false;
    window->asked_generation = window->generation;
    window->asked_aim = window->aim == AIM_SELECTION && !selected ? AIM_START : window->aim;

    AUTO_BUF struct buf path = {0};
    if (window->resource->spans) {
        buf_printf(&path, "/v1/%s", window->resource->name);
        api_add_parameter(&path, "q", window->filter);
    } else if (window->asked_aim == AIM_SELECTION) {
        AUTO_FREE char *key = resource_key(window->resource, selected);
        window_add_path(
            window, 7 * window->height + 2 * LESSER(abs(window->pending_moves), MOST_PENDING_MOVES),
            &path);
        api_add_parameter(&path, "around", key);
    } else {
        window_add_path(window, (window->following ? 1 : 2) * window->height + 1, &path);
        api_add_parameter(&path, "from", window->asked_aim == AIM_END ? "end" : NULL);
    }
    poller_send(&window->poller, buf_text(&path));
}

static void start_new_query(struct window *window, enum aim aim)
{
    window->generation++;
    window->answered = false;
    window->aim = window->following ? AIM_END : aim;
    window->pending_moves = 0;
    window->prefers_selection = false;
    poller_redirect(&window->poller);
}

void window_set_filter(struct window *window, const char *filter, bool keep_selection)
{
    if (text_equal(window->filter, filter))
        return;
    string_set(&window->filter, filter);
    window->chosen = keep_selection && window_selected(window) && window_is_settled(window);
    start_new_query(window, window->chosen ? AIM_SELECTION : AIM_START);
}

/* The list jumps to the top of the new order, unless the person chose the selected row. */
void window_set_sort(struct window *window, struct sort sort)
{
    const bool had_answer = window->answered || window->prefers_selection;
    window->sort = sort;
    start_new_query(window,
                    window->chosen && window->aim == AIM_SELECTION ? AIM_SELECTION : AIM_START);
    window->prefers_selection = had_answer;
}

void window_set_height(struct window *window, int height)
{
    height = GREATER(height, 1);
    window->must_ask |= window->following && height > window->height && window->more_before;
    window->height = height;
    scroll_to_selection(window);
}

static void select_row(struct window *window, int index)
{
    if (window->selected_left && index != window->selected) {
        json_array_remove(window->rows, (size_t)window->selected);
        index -= index > window->selected;
        window->selected_left = false;
    }
    window->selected = index;
    window->chosen = true;
    scroll_to_selection(window);
}

void window_select(struct window *window, int index)
{
    if (window_is_settled(window) && index >= 0 && index < row_count(window))
        select_row(window, index);
}

void window_move(struct window *window, int rows)
{
    if (window->following) {
        window_pause(window);
        rows += rows == -1; /* the first step up only selects the last row */
    }
    if (!window->answered || window->aim != AIM_SELECTION) {
        window->pending_moves += rows;
        return;
    }
    const int wanted = window->selected + window->pending_moves + rows;
    const int reached = GREATER(LESSER(wanted, row_count(window) - 1), 0);
    const bool more = wanted < reached ? window->more_before : window->more_after;
    window->pending_moves = more ? wanted - reached : 0;
    if (abs(rows) > 1) /* a page key turns the page, and keeps the selection on its line */
        window->top += reached - window->selected;
    select_row(window, reached);
}

void window_jump(struct window *window, enum aim end)
{
    window_pause(window);
    window->pending_moves = 0;
    if (window->answered && !(end == AIM_START ? window->more_before : window->more_after)) {
        window->aim = AIM_SELECTION;
        select_row(window, end == AIM_START ? 0 : GREATER(row_count(window) - 1, 0));
    } else {
        window->aim = end;
        window->chosen = end == AIM_END;
        window->prefers_selection = false;
    }
}

void window_follow(struct window *window)
{
    if (window->following)
        return;
    string_release(&window->ceiling);
    window->following = true;
    window->selected_left = false;
    start_new_query(window, AIM_END);
}

void window_pause(struct window *window)
{
    if (!window->following)
        return;
    window->following = false;
    if (!window->answered)
        return;
    const json_t *last = window_selected(window);
    window->ceiling = last ? resource_key(window->resource, last) : xstrdup("0");
    window->aim = AIM_SELECTION;
    window->generation++; /* a reply on its way holds rows from beyond the ceiling */
}

bool window_is_settled(const struct window *window)
{
    return window->answered && window->pending_moves == 0 &&
           (window->following || window->aim == AIM_SELECTION);
}

bool window_is_single(const struct window *window)
{
    return row_count(window) == 1 && !window->more_before && !window->more_after &&
           !window->selected_left;
}

#include "tui/console/spend.h"

#include "base/text.h"
#include "tui/spend/details.h"

#include <stdlib.h>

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

static void outdate(struct view *view, const char *resource)
{
    if (!resource || text_equal(resource, view->screen->resource->name))
        poller_outdate(&spend_view_of(view)->poller);
}

static void move(struct view *view, int rows)
{
    struct spend_view *spend = spend_view_of(view);
    select_row(spend, spend->selected + rows);
}

static bool click(struct view *view, int spot)
{
    struct spend_view *spend = spend_view_of(view);
    const bool again = spot == spend->selected;
    if (spot < 0)
        spend_view_set(spend, "by", spend_by_names[-spot - 1]);
    else
        select_row(spend, spot);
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

static const struct view_kind kind = {work,  outdate,  spend_draw,           move,
                                      click, selected, .is_ready = is_ready, .free = free_view};

struct view *spend_view_new(struct api *api, const char *parameters, const char *title)
{
    struct spend_view *spend = xcalloc(1, sizeof *spend);
    *spend = (struct spend_view){{&kind, &spend_screen, .title = xstrdup(title)},
                                 .query = json_loads(parameters, 0, NULL)};
    poller_start(&spend->poller, api, SECOND / 4, on_report, spend);
    spend->poller.longest_pause = spend_screen.refresh;
    return &spend->view;
}

struct spend_view *spend_view_of(struct view *view)
{
    return view->kind == &kind ? (struct spend_view *)view : NULL;
}

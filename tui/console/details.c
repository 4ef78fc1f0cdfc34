#include "tui/console/details.h"

#include "base/clock.h"
#include "base/text.h"
#include "tui/console/console.h"
#include "tui/console/cursor.h"

#include <stdlib.h>

/* A section of the page, and the requests that keep it up to date. It must not move once started.
 */
struct live_section {
    const struct section *section;
    char *filter; /* for rows */
    char *path;
    json_t *reply; /* NULL until there is one */
    struct poller poller;
    json_t *slow_reply;
    struct poller slow_poller;
};

#define ROWS_PAUSE (SECOND / 4)
/* A reply that is not a list of one resource can change with any event, or just with time. */
#define REPLY_PAUSE (SECOND / 2)
#define REPLY_REFRESH (2 * SECOND)
#define SLOW_PAUSE (10 * SECOND)

static void on_reply(void *context, json_t *reply)
{
    struct live_section *live = context;
    json_keep(&live->reply, reply);
    json_object_set(live->reply, "slow", live->slow_reply);
}

static void on_slow_reply(void *context, json_t *reply)
{
    struct live_section *live = context;
    json_keep(&live->slow_reply, reply);
    json_object_set(live->reply, "slow", reply);
}

static void section_start(struct live_section *live, struct api *api, const struct screen *screen,
                          const struct section *section, const json_t *row)
{
    *live =
        (struct live_section){section, .filter = section->resource ? section->filter(row) : NULL};
    poller_start(&live->poller, api, section->resource ? ROWS_PAUSE : REPLY_PAUSE, on_reply, live);
    poller_start(&live->slow_poller, api, SLOW_PAUSE, on_slow_reply, live);
    if (!section->resource) {
        live->path = section->path(row);
        const int64_t refresh = section->refresh ? section->refresh : screen->refresh;
        live->poller.longest_pause = refresh ? refresh : REPLY_REFRESH;
        return;
    }
    live->poller.longest_pause = section->refresh;
    struct buf path = {0};
    buf_printf(&path, "/v1/%s?limit=%d", section->resource->name, section->limit);
    api_add_parameter(&path, "q", live->filter);
    api_add_parameter(&path, "sort", section->sort);
    live->path = buf_take(&path);
}

static void section_stop(struct live_section *live)
{
    poller_stop(&live->poller);
    poller_stop(&live->slow_poller);
    free(live->filter);
    free(live->path);
    json_decref(live->reply);
    json_decref(live->slow_reply);
}

static void section_work(struct live_section *live)
{
    if (poller_due(&live->poller, !live->reply))
        poller_send(&live->poller, live->path);
    if (live->reply && live->section->slow_path &&
        poller_due(&live->slow_poller, !live->slow_reply))
        poller_send(&live->slow_poller, live->section->slow_path);
}

static void section_invalidate(struct live_section *live, const char *resource)
{
    const struct resource *own =
        live->section->resource ? live->section->resource : live->section->watches;
    if (resource && own && !text_equal(resource, own->name))
        return;
    poller_invalidate(&live->poller);
    poller_invalidate(&live->slow_poller);
}

static void describe_rows(const struct live_section *live, struct sheet *sheet, int64_t now)
{
    const struct section *section = live->section;
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (json_object_get(live->reply, "rows"), i, row) {
        section->describe(sheet, row, now);
        sheet_link_last(sheet, link_to_row(section->resource, row));
    }
    if (!*json_text(live->reply, "next"))
        return;
    sheet_text(sheet, TONE_QUIET, "These are the first %zu. See all of them…", i);
    sheet_link_last(sheet, link_to_rows(section->resource->name, live->filter,
                                        screen_named(section->resource->name)->title));
}

static void section_describe(const struct live_section *live, struct sheet *sheet, int64_t now)
{
    const struct section *section = live->section;
    if (live->reply && section->resource &&
        json_array_size(json_object_get(live->reply, "rows")) == 0)
        return;
    if (*section->title)
        sheet_heading(sheet, section->title);
    if (!live->reply)
        sheet_text(sheet, TONE_QUIET, "%s",
                   live->poller.error.cause ? live->poller.error.cause : "Loading…");
    else if (section->resource)
        describe_rows(live, sheet, now);
    else
        section->describe(sheet, live->reply, now);
}

struct details {
    struct view view;
    struct roles roles;
    json_t *row;
    char *path; /* of the row, if the page shows it */
    struct poller poller;
    struct live_section *sections; /* NULL until the row is whole */
    size_t section_count;
    struct cursor cursor;

    /* The footer asks for the selection once for each key, and finding it describes the whole page.
     * It is kept until the cursor may have moved or a call has ended. */
    bool knows_selection;
    uint64_t selection_calls;
    json_t *selection;
};

static void start_sections(struct details *details)
{
    const struct section *sections = details->view.screen->sections;
    size_t count = 0;
    while (sections && sections[count].title)
        count++;
    details->sections = xcalloc(count + 1, sizeof *details->sections);
    for (size_t i = 0; i < count; i++)
        if (roles_permit(details->roles, sections[i].permit) &&
            (!sections[i].resource || roles_permit(details->roles, sections[i].resource->permit)))
            section_start(&details->sections[details->section_count++], details->poller.api,
                          details->view.screen, &sections[i], details->row);
}

static void on_row(void *context, json_t *row)
{
    struct details *details = context;
    json_keep(&details->row, row);
    if (details->path)
        string_set(&details->view.title, json_text(row, details->view.screen->title_field));
    if (!details->sections)
        start_sections(details);
}

static void describe_own_row(const struct details *details, struct sheet *sheet, int64_t now)
{
    const struct screen *screen = details->view.screen;
    AUTO_SHEET struct sheet facts = {0};
    describe_row(&facts, screen->resource, details->row, now);
    for (const struct reference *to = screen->references; to && to->label; to++) {
        const json_t *holder = json_object_get(details->row, to->field)
                                   ? details->row
                                   : json_object_get(details->row, "detail");
        if (roles_permit(details->roles, to->resource->permit))
            sheet_link_fact(&facts, to->label,
                            link_to_key(to->resource, json_text(holder, to->field)));
    }
    sheet_append(sheet, &facts);
}

static struct sheet sheet_of(const struct details *details)
{
    const int64_t now = api_now(details->poller.api);
    struct sheet sheet = {0};
    if (details->view.screen->lead) {
        sheet_text(&sheet, TONE_QUIET, "%s", details->view.screen->lead);
        sheet_gap(&sheet);
    }
    if (!details->sections) {
        AUTO_FREE char *why =
            details->poller.error.cause ? error_sentence(&details->poller.error) : NULL;
        sheet_text(&sheet, why ? TONE_WARN : TONE_QUIET, "%s", why ? why : "Loading…");
        return sheet;
    }
    size_t i = 0;
    for (; i < details->section_count && details->sections[i].section->leads; i++)
        section_describe(&details->sections[i], &sheet, now);
    if (details->path)
        describe_own_row(details, &sheet, now);
    for (; i < details->section_count; i++)
        section_describe(&details->sections[i], &sheet, now);
    return sheet;
}

static void work(struct view *view)
{
    struct details *details = (struct details *)view;
    if (details->path && poller_due(&details->poller, !details->sections))
        poller_send(&details->poller, details->path);
    /* The overview's alarms come first, and its costlier parts do not compete with them. */
    for (size_t i = 0; i < details->section_count && (i == 0 || view->kind->is_ready(view)); i++)
        section_work(&details->sections[i]);
}

static void invalidate(struct view *view, const char *resource)
{
    struct details *details = (struct details *)view;
    if (!resource || text_equal(resource, view->screen->resource->name))
        poller_invalidate(&details->poller);
    for (size_t i = 0; i < details->section_count; i++)
        section_invalidate(&details->sections[i], resource);
}

static void draw(struct view *view, struct console *console, struct area area)
{
    struct details *details = (struct details *)view;
    AUTO_SHEET struct sheet sheet = sheet_of(details);
    area = area_inset(area, 0, 1);
    area_take_left(&area, 2);
    area_take_right(&area, 1);
    console->page_rows = area.height;
    cursor_draw(&details->cursor, &sheet, area, &console->click_targets);
    details->knows_selection = false;
    bool stale = !console_is_connected(console) || details->poller.error.code != ERROR_NONE;
    for (size_t i = 0; i < details->section_count; i++)
        stale |= details->sections[i].reply && details->sections[i].poller.error.code != ERROR_NONE;
    if (stale && details->sections)
        draw_right(&area, STYLE(TONE_WARN, .bold = true), " stale");
}

static void move(struct view *view, int rows)
{
    struct details *details = (struct details *)view;
    AUTO_SHEET struct sheet sheet = sheet_of(details);
    cursor_move(&details->cursor, &sheet, rows);
    details->knows_selection = false;
}

static bool click(struct view *view, int line)
{
    struct details *details = (struct details *)view;
    AUTO_SHEET struct sheet sheet = sheet_of(details);
    cursor_select(&details->cursor, &sheet, line);
    details->knows_selection = false;
    return view->screen != console_parts.picker;
}

static json_t *selected(struct view *view)
{
    struct details *details = (struct details *)view;
    const uint64_t calls = details->poller.api->calls_ended;
    if (!details->cursor.link && !details->cursor.never_empty)
        return NULL;
    if (!details->knows_selection || details->selection_calls != calls) {
        AUTO_SHEET struct sheet sheet = sheet_of(details);
        json_keep(&details->selection, cursor_link(&details->cursor, &sheet));
        details->knows_selection = true;
        details->selection_calls = calls;
    }
    return json_incref(details->selection);
}

static json_t *subject(const struct view *view)
{
    return link_to_row(view->screen->resource, ((const struct details *)view)->row);
}

static bool is_ready(const struct view *view)
{
    const struct details *details = (const struct details *)view;
    const struct live_section *first = details->section_count ? details->sections : NULL;
    if (!details->path)
        return !first || first->reply || first->poller.error.code != ERROR_NONE;
    return details->sections || details->poller.error.code != ERROR_NONE;
}

static void free_details(struct view *view)
{
    struct details *details = (struct details *)view;
    for (size_t i = 0; i < details->section_count; i++)
        section_stop(&details->sections[i]);
    free(details->sections);
    poller_stop(&details->poller);
    free(details->path);
    json_decref(details->row);
    json_decref(details->cursor.link);
    json_decref(details->selection);
    free(details);
}

static const struct view_kind kind = {work,     invalidate, draw,     move,        click,
                                      selected, subject,    is_ready, free_details};

struct view *details_new(struct api *api, struct roles roles, const struct screen *screen,
                         json_t *row)
{
    AUTO_FREE char *key = screen->columns ? resource_key(screen->resource, row) : NULL;
    struct details *details = xcalloc(1, sizeof *details);
    *details = (struct details){{&kind, screen, .title = xstrdup(key ? key : screen->title)},
                                roles,
                                json_incref(row),
                                key ? api_path(screen->resource->name, key, "") : NULL,
                                .cursor = {.never_empty = !row}};
    poller_start(&details->poller, api, SECOND / 4, on_row, details);
    details->poller.longest_pause = screen->refresh;
    if (!key || json_object_size(row) > 1)
        on_row(details, row);
    return &details->view;
}

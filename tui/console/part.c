#include "tui/console/part.h"

#include "base/clock.h"
#include "base/text.h"
#include "tui/command/link.h"

#include <stdlib.h>

#define ROWS_PAUSE (SECOND / 4)
/* Any change may alter a reply that is not a list of one resource, and so may time alone. */
#define REPLY_PAUSE (SECOND / 2)
#define REPLY_REFRESH (2 * SECOND)
#define SLOW_PAUSE (10 * SECOND)

static void on_reply(void *context, json_t *reply)
{
    struct part *part = context;
    json_keep(&part->reply, reply);
    json_object_set(part->reply, "slow", part->slow_reply);
}

static void on_slow_reply(void *context, json_t *reply)
{
    struct part *part = context;
    json_keep(&part->slow_reply, reply);
    json_object_set(part->reply, "slow", reply);
}

void part_start(struct part *part, struct api *api, const struct screen *screen,
                const struct section *section, const json_t *row)
{
    *part = (struct part){section, .filter = section->resource ? section->filter(row) : NULL};
    poller_start(&part->poller, api, section->resource ? ROWS_PAUSE : REPLY_PAUSE, on_reply, part);
    poller_start(&part->slow_poller, api, SLOW_PAUSE, on_slow_reply, part);
    if (!section->resource) {
        part->path = section->path(row);
        const int64_t refresh = section->refresh ? section->refresh : screen->refresh;
        part->poller.longest_pause = refresh ? refresh : REPLY_REFRESH;
        return;
    }
    part->poller.longest_pause = section->refresh;
    struct buf path = {0};
    buf_printf(&path, "/v1/%s?limit=%d", section->resource->name, section->limit);
    api_add_parameter(&path, "q", part->filter);
    api_add_parameter(&path, "sort", section->sort);
    part->path = buf_take(&path);
}

void part_stop(struct part *part)
{
    poller_stop(&part->poller);
    poller_stop(&part->slow_poller);
    free(part->filter);
    free(part->path);
    json_decref(part->reply);
    json_decref(part->slow_reply);
}

void part_work(struct part *part)
{
    if (poller_due(&part->poller, !part->reply))
        poller_send(&part->poller, part->path);
    if (part->reply && part->section->slow_path &&
        poller_due(&part->slow_poller, !part->slow_reply))
        poller_send(&part->slow_poller, part->section->slow_path);
}

void part_outdate(struct part *part, const char *resource)
{
    const struct resource *own =
        part->section->resource ? part->section->resource : part->section->watches;
    if (resource && own && !text_equal(resource, own->name))
        return;
    poller_outdate(&part->poller);
    poller_outdate(&part->slow_poller);
}

static void describe_rows(const struct part *part, struct sheet *sheet, int64_t now)
{
    const struct section *section = part->section;
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (json_object_get(part->reply, "rows"), i, row) {
        section->describe(sheet, row, now);
        sheet_link_last(sheet, link_to_row(section->resource, row));
    }
    if (!*json_text(part->reply, "next"))
        return;
    sheet_text(sheet, TONE_QUIET, "These are the first %zu. See all of them…", i);
    sheet_link_last(sheet, link_to_rows(section->resource->name, part->filter,
                                        screen_named(section->resource->name)->title));
}

void part_describe(const struct part *part, struct sheet *sheet, int64_t now)
{
    const struct section *section = part->section;
    if (part->reply && section->resource &&
        json_array_size(json_object_get(part->reply, "rows")) == 0)
        return;
    if (*section->title)
        sheet_heading(sheet, section->title);
    if (!part->reply)
        sheet_text(sheet, TONE_QUIET, "%s",
                   part->poller.error.cause ? part->poller.error.cause : "Loading…");
    else if (section->resource)
        describe_rows(part, sheet, now);
    else
        section->describe(sheet, part->reply, now);
}

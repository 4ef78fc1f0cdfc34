#include "tui/console/details.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>

static void on_rows(void *context, json_t *page)
{
    struct section *section = context;
    json_keep(&section->rows, json_object_get(page, "rows"));
}

void details_open(struct details *details, struct api *api, const struct screen *screen,
                  const json_t *row, struct roles roles)
{
    *details = (struct details){.screen = screen};
    struct section *section = details->sections;
    for (const struct related *related = screen->related; related && related->title; related++) {
        if (!roles_permit(roles, related->resource->permit))
            continue;
        AUTO_FREE char *filter = related->filter(row);
        struct buf path = {0};
        buf_printf(&path, "/v1/%s?limit=%d", related->resource->name, related->limit);
        api_add_parameter(&path, "q", filter);
        api_add_parameter(&path, "sort", related->sort);
        *section = (struct section){related, .path = buf_take(&path)};
        poller_start(&section->poller, api, SECOND / 4, on_rows, section);
        section++;
    }
}

void details_close(struct details *details)
{
    for (struct section *section = details->sections; section->related; section++) {
        poller_stop(&section->poller);
        free(section->path);
        json_decref(section->rows);
    }
    *details = (struct details){0};
}

void details_work(struct details *details)
{
    for (struct section *section = details->sections; section->related; section++)
        if (poller_due(&section->poller, !section->rows))
            poller_send(&section->poller, section->path);
}

void details_outdate(struct details *details, const char *resource)
{
    for (struct section *section = details->sections; section->related; section++)
        if (!resource || text_equal(resource, section->related->resource->name))
            poller_outdate(&section->poller);
}

static void describe_section(struct sheet *sheet, const struct section *section, int64_t now)
{
    if (section->rows && json_array_size(section->rows) == 0)
        return;
    sheet_heading(sheet, section->related->title);
    if (!section->rows)
        sheet_text(sheet, TONE_QUIET, "%s",
                   section->poller.error.cause ? section->poller.error.cause : "Loading…");
    for (size_t i = 0; i < json_array_size(section->rows); i++)
        section->related->describe(sheet, json_array_get(section->rows, i), now);
}

void details_draw(struct details *details, const json_t *row, int64_t now, struct area area)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe_row(&sheet, details->screen->resource, row, now);
    for (struct section *section = details->sections; section->related; section++)
        describe_section(&sheet, section, now);
    sheet_draw(&sheet, area, &details->scroll);
}

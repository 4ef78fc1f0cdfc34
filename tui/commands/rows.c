/* Listing and showing the rows of any resource. */
#include "api/model/filter.h"
#include "tui/commands/handlers.h"

#include <inttypes.h>

const struct option_spec option_sort = {"sort", .value = "FIELD",
                                        .help = "order by it; -FIELD for the reverse"};
const struct option_spec option_limit = {"limit", .value = "N", .help = "stop after N rows"};

char *operands_as_filter(const struct invocation *invocation, struct error *err)
{
    AUTO_FREE char *typed = strlist_join(&invocation->arguments.words, " ");
    return filter_for_portal(invocation->command->resource, typed, err);
}

static void on_page(struct invocation *invocation, json_t *page);

static bool ask_for_page(struct invocation *invocation, const char *cursor, struct error *err)
{
    int64_t limit = INT64_MAX;
    AUTO_FREE char *filter = operands_as_filter(invocation, err);
    if (!filter ||
        !arguments_number(&invocation->arguments, &option_limit, 1, INT64_MAX, &limit, err))
        return false;
    if (invocation->count >= limit)
        return false;

    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s?limit=%" PRId64, invocation->command->resource->name,
               LESSER(limit - invocation->count, PAGE_MAX_ROWS));
    api_add_parameter(&path, "q", filter);
    api_add_parameter(&path, "sort", invocation_option(invocation, &option_sort));
    api_add_parameter(&path, "after", cursor);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_page);
    return true;
}

static void go_on(struct invocation *invocation, const char *cursor)
{
    AUTO_ERROR struct error err = {0};
    if (!ask_for_page(invocation, cursor, &err))
        invocation_finish(invocation, err.code == ERROR_NONE ? NULL : &err);
}

static void on_page(struct invocation *invocation, json_t *page)
{
    json_t *rows = json_object_get(page, "rows");
    invocation->count += (int64_t)json_array_size(rows);
    if (invocation->reporter->rows(invocation, invocation->command->resource, rows, false) &&
        *json_text(page, "next"))
        go_on(invocation, json_text(page, "next"));
    else
        invocation_finish(invocation, NULL);
}

void run_list(struct invocation *invocation)
{
    go_on(invocation, NULL);
}

static void on_row(struct invocation *invocation, json_t *row)
{
    invocation_succeed(invocation, &(struct outcome){invocation->command->resource, .value = row});
}

static void on_named(struct invocation *invocation, json_t *found)
{
    on_row(invocation, json_array_get(json_object_get(found, "rows"), 0));
}

void run_show_named(struct invocation *invocation)
{
    resolve_targets(invocation, on_named);
}

void run_show(struct invocation *invocation)
{
    AUTO_FREE char *path =
        api_path(invocation->command->resource->name, invocation_operand(invocation), "");
    invocation_send(invocation, (struct api_request){.path = path}, on_row);
}

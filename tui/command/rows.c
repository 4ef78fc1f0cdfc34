#include "tui/command/rows.h"

#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/change.h"
#include "tui/command/printer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const struct option_spec option_sort = {"sort", .value = "FIELD",
                                        .help = "order by it; -FIELD for the reverse"};
const struct option_spec option_limit = {"limit", .value = "N", .help = "stop after N rows"};

const struct option_spec option_file = {"file", .value = "FILE",
                                        .help = "save it as a new .csv or .jsonl file"};
const struct option_spec option_since = {"since", .value = "TIME",
                                         .help = "from then on: 14:00, 90m or a date"};

char *operands_as_filter(const struct invocation *invocation, struct error *err)
{
    AUTO_FREE char *typed = strlist_join(&invocation->arguments.words, " ");
    return filter_for_portal(invocation->command->resource, typed, err);
}

char *archived_notice(const json_t *reply)
{
    const json_t *archived = json_object_get(reply, "archived");
    return archived ? xasprintf("Events up to %" PRId64 " (%s) are archived, and left out here.",
                                json_number(archived, "seq"),
                                clock_rfc3339(json_time(archived, "until")).text)
                    : NULL;
}

static char *pruned_notice(const struct resource *resource, const json_t *reply)
{
    const int64_t until = json_time(json_object_get(reply, "pruned"), "until");
    return until ? xasprintf("Some %s from before %s have been deleted, and are left out here.",
                             resource->name, clock_rfc3339(until).text)
                 : NULL;
}

static void on_page(struct invocation *invocation, json_t *page);

static bool ask_for_page(struct invocation *invocation, const char *cursor, struct error *err)
{
    int64_t limit = INT64_MAX;
    AUTO_FREE char *filter = operands_as_filter(invocation, err);
    if (!filter ||
        !arguments_number(&invocation->arguments, &option_limit, 1, INT64_MAX, &limit, err))
        return false;
    if (invocation->count >= limit) {
        invocation->reporter->progress(invocation, "more rows match than --limit lets through");
        return false;
    }

    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s?limit=%" PRId64, invocation->command->resource->name,
               LESSER(limit - invocation->count, PAGE_MAX_ROWS));
    api_add_parameter(&path, "q", filter);
    api_add_parameter(&path, "sort", invocation_option(invocation, &option_sort));
    api_add_parameter(&path, "after", cursor);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_page);
    return true;
}

void finish_saving(struct invocation *invocation, const char *one, const char *many)
{
    struct output *output = invocation->state;
    AUTO_ERROR struct error err = {0};
    if (!output || !output_finish(output, &err)) {
        invocation_finish(invocation, output ? &err : NULL);
        return;
    }
    AUTO_FREE char *count = text_count(invocation->count);
    AUTO_FREE char *summary =
        xasprintf("Saved %s %s to %s", count, invocation->count == 1 ? one : many, output->path);
    AUTO_JSON json_t *saved = json_pack("{sosI}", "file", json_from_text(output->path), "rows",
                                        (json_int_t)invocation->count);
    invocation_succeed(invocation, &(struct outcome){.value = saved, .summary = summary});
}

static void finish_list(struct invocation *invocation)
{
    const struct resource *resource = invocation->command->resource;
    finish_saving(invocation, resource->singular, resource->name);
}

static void go_on(struct invocation *invocation, const char *cursor)
{
    AUTO_ERROR struct error err = {0};
    if (ask_for_page(invocation, cursor, &err))
        return;
    if (err.code == ERROR_NONE)
        finish_list(invocation);
    else
        invocation_finish(invocation, &err);
}

static void on_page(struct invocation *invocation, json_t *page)
{
    const struct resource *resource = invocation->command->resource;
    json_t *rows = json_object_get(page, "rows");
    AUTO_FREE char *archived = invocation->count ? NULL : archived_notice(page);
    if (archived)
        invocation->reporter->progress(invocation, archived);
    AUTO_FREE char *pruned = invocation->count ? NULL : pruned_notice(resource, page);
    if (pruned)
        invocation->reporter->progress(invocation, pruned);
    invocation->count += (int64_t)json_array_size(rows);
    const bool taken = invocation->state
                           ? output_add(invocation->state, resource, rows)
                           : invocation->reporter->rows(invocation, resource, rows, false);
    if (taken && *json_text(page, "next"))
        go_on(invocation, json_text(page, "next"));
    else
        finish_list(invocation);
}

static void release_output(void *output)
{
    output_free(output);
    free(output);
}

static void on_export_noted(struct invocation *invocation, UNUSED json_t *reply)
{
    go_on(invocation, NULL);
}

bool start_saving(struct invocation *invocation, const char *filter,
                  void (*noted)(struct invocation *invocation, json_t *reply), struct error *err)
{
    const char *path = invocation_option(invocation, &option_file);
    const char *ending = strrchr(path, '.');
    const bool csv = output_names_csv(path);
    if (!csv && (!ending || strcasecmp(ending, ".jsonl") != 0)) {
        error_set(err, ERROR_USAGE, "the format of %s cannot be told from its name", path);
        return advise(err, "End the name with .csv or .jsonl.");
    }
    struct output *output = invocation_new_state(invocation, sizeof *output, release_output);
    if (!output_open(output, path, csv ? FORMAT_CSV : FORMAT_JSON, err))
        return false;
    if (csv) /* or Excel would not take it for UTF-8 */
        fputs("\xef\xbb\xbf", output->printer.to);
    AUTO_JSON json_t *body =
        json_pack("{sssoss}", "resource", invocation->command->resource->name, "filter",
                  json_from_text(filter), "format", csv ? "csv" : "json");
    invocation_send(invocation, (struct api_request){"/v1/exports", .body = body}, noted);
    return true;
}

void run_list(struct invocation *invocation)
{
    const char *path = invocation_option(invocation, &option_file);
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *filter = path ? operands_as_filter(invocation, &err) : NULL;
    if (!path)
        go_on(invocation, NULL);
    else if (!filter || !start_saving(invocation, filter, on_export_noted, &err))
        invocation_finish(invocation, &err);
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

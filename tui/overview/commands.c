/* The overview, and the search through everything. */
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/overview/overview.h"

/* A script that reads only the rows must not miss a fault of the portal itself. */
static void add_conditions(json_t *rows, const json_t *conditions)
{
    size_t i = 0;
    const json_t *condition = NULL;
    json_array_foreach (conditions, i, condition) {
        const char *status = json_text(condition, "status");
        if (text_equal(status, "ok"))
            continue;
        json_array_append_new(
            rows, json_pack("{sssssssisssss[s]s[]ss}", "name", json_text(condition, "name"),
                            "title", json_text(condition, "title"), "urgency",
                            text_equal(status, "failed") ? "alarm" : "warning", "count", 1,
                            "resource", "", "filter", "", "examples",
                            json_text(condition, "detail"), "trend", "not_known",
                            text_equal(status, "unknown") ? json_text(condition, "detail") : ""));
    }
}

static void on_overview(struct invocation *invocation, json_t *reply)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe_overview(&sheet, reply, api_now(invocation->api));
    add_conditions(json_object_get(reply, "rows"), json_object_get(reply, "conditions"));
    invocation_succeed(
        invocation,
        &(struct outcome){&concerns_resource, json_object_get(reply, "rows"), .sheet = &sheet});
}

static void run_overview(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/overview?trends=on"},
                    on_overview);
}

static void on_matches(struct invocation *invocation, json_t *reply)
{
    json_t *rows = json_object_get(reply, "rows");
    invocation->count = (int64_t)json_array_size(rows);
    invocation->reporter->rows(invocation, &matches_resource, rows, false);
    const char *kind = NULL;
    json_t *more = NULL;
    json_object_foreach (json_object_get(reply, "more"), kind, more) {
        AUTO_FREE char *text = xasprintf("more than %d %ss match; '%ss list' gives them all",
                                         PAGE_MAX_ROWS, kind, kind);
        invocation->reporter->progress(invocation, text);
    }
    invocation_finish(invocation, NULL);
}

static void run_search(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *filter = operands_as_filter(invocation, &err);
    if (filter && !*filter) {
        error_set(&err, ERROR_USAGE, "search needs some text");
        error_set_next(&err, "Give part of a name, email, serial, address or reference.");
    }
    if (err.code != ERROR_NONE) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/search?limit=%d", PAGE_MAX_ROWS);
    api_add_parameter(&path, "q", filter);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_matches);
}

const struct command *const overview_commands[] = {
    COMMAND("overview", "", "show what needs attention", run_overview, TAKES_NOTHING,
            &concerns_resource, .traits = COMMAND_OPENS_LIST),
    COMMAND("search", "TEXT", "find people, laptops, VMs, addresses and references", run_search,
            TAKES_FILTER, &matches_resource, .traits = COMMAND_OPENS_LIST),
    NULL,
};

/* Writing out the audit log, a page at a time. */
#include "api/audit/exported.h"
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/audit/audit.h"
#include "tui/command/printer.h"
#include "tui/command/rows.h"
#include "tui/settings.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct option_spec option_until = {"until", .value = "TIME",
                                                .help = "up to then, included"};

struct exporting {
    struct output output;
    char *filter;
    bool is_run; /* every event from one to another, and so a chain */
    json_t *checkpoint;
    int64_t reached; /* the last seq that was read */
    char *archived;  /* a notice, if it reaches back to archived events */
};

static void exporting_free(void *state)
{
    struct exporting *exporting = state;
    output_free(&exporting->output);
    free(exporting->filter);
    free(exporting->archived);
    json_decref(exporting->checkpoint);
    free(exporting);
}

static bool read_time(const struct invocation *invocation, const struct option_spec *option,
                      struct period *period, struct error *err)
{
    const char *text = invocation_option(invocation, option);
    int64_t age = 0;
    if (text && clock_parse_span(text, &age)) {
        *period = (struct period){clock_now() - age, clock_now() - age};
    } else if (text && !clock_parse_period(text, clock_now(), period)) {
        error_set(err, ERROR_USAGE, "--%s cannot be \"%s\"", option->name, text);
        return advise(err, "Try 2026-03-01, 14:00, 2026-03-01T12:00:00Z or 90m.");
    }
    return true;
}

static bool read_filter(const struct invocation *invocation, struct error *err)
{
    struct exporting *exporting = invocation->state;
    struct period since = {0};
    struct period until = {.end = INT64_MAX};
    AUTO_FREE char *typed = operands_as_filter(invocation, err);
    if (!typed || !read_time(invocation, &option_since, &since, err) ||
        !read_time(invocation, &option_until, &until, err))
        return false;
    if (since.start >= until.end) {
        error_set(err, ERROR_USAGE, "--since is later than --until");
        return advise(err, "Swap them, or add the date to a clock time.");
    }
    struct buf text = {0};
    buf_add(&text, typed);
    if (since.start > 0)
        buf_printf(&text, "%stime:>=%s", text.length ? " " : "",
                   clock_rfc3339_ms(since.start).text);
    if (until.end < INT64_MAX)
        buf_printf(&text, "%stime:<%s", text.length ? " " : "",
                   clock_rfc3339_ms(GREATER(until.end, 0)).text);
    exporting->filter = buf_take(&text);

    AUTO_FILTER struct filter filter = {0};
    if (!filter_parse(&filter, &events_resource, exporting->filter, clock_now(), err))
        return false;
    exporting->is_run = true;
    for (const struct term *term = filter.terms; term < filter.terms + filter.count; term++)
        exporting->is_run &= term->field && !term->negated && term->values.count == 1 &&
                             (term->field->kind == FIELD_TIME || term->field->kind == FIELD_NUMBER);
    return true;
}

static void finish(struct invocation *invocation)
{
    struct exporting *exporting = invocation->state;
    const struct output *output = &exporting->output;
    const bool provable =
        exporting->is_run && output->printer.format == FORMAT_JSON && invocation->count;
    AUTO_ERROR struct error err = {0};
    if (!output_finish(&exporting->output, &err)) {
        invocation_finish(invocation, err.code == ERROR_NONE ? NULL : &err);
        return;
    }
    AUTO_FREE char *count = text_count(invocation->count);
    AUTO_FREE char *summary =
        xasprintf("Exported %s event%s%s%s%s.%s%s", count, text_plural(invocation->count),
                  output->path ? " to " : "", output->path ? output->path : "",
                  provable ? ", signed for 'audit check'" : ", unsigned",
                  exporting->archived ? " " : "", exporting->archived ? exporting->archived : "");
    if (!output->path) {
        invocation->reporter->progress(invocation, summary);
        invocation_finish(invocation, NULL);
        return;
    }
    AUTO_JSON json_t *value = json_pack("{sosIsb}", "file", json_from_text(output->path), "events",
                                        (json_int_t)invocation->count, "signed", provable);
    json_set_text(value, "archived", exporting->archived);
    invocation_succeed(invocation, &(struct outcome){.value = value, .summary = summary});
}

static void on_page(struct invocation *invocation, json_t *page);

/* By seq, so that events which happen meanwhile stay out. */
static void ask_for_page(struct invocation *invocation, const char *cursor)
{
    const struct exporting *exporting = invocation->state;
    AUTO_FREE char *filter = xasprintf(
        "seq:%" PRId64 "..%" PRId64 " %s", json_number(exporting->checkpoint, "first"),
        json_number(exporting->checkpoint, "seq"), exporting->is_run ? "" : exporting->filter);
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/events?limit=%d", PAGE_MAX_ROWS);
    api_add_parameter(&path, "q", filter);
    api_add_parameter(&path, "after", cursor);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_page);
}

static void on_page(struct invocation *invocation, json_t *page)
{
    struct exporting *exporting = invocation->state;
    const json_t *rows = json_object_get(page, "rows");
    if (json_number(exporting->checkpoint, "seq") &&
        stop_if_archived(invocation, page, exporting->reached))
        return;
    exporting->reached = json_number(json_array_get(rows, json_array_size(rows) - 1), "seq");
    if (exporting->is_run && invocation->count == 0)
        json_object_set(json_array_get(rows, 0), EXPORT_CHECKPOINT, exporting->checkpoint);
    invocation->count += (int64_t)json_array_size(rows);
    if (!output_add(&exporting->output, &events_resource, rows) || !*json_text(page, "next")) {
        finish(invocation);
        return;
    }
    if (exporting->is_run && exporting->output.path)
        invocation_report_count(invocation, "exported", invocation->count,
                                json_number(exporting->checkpoint, "seq") -
                                    json_number(exporting->checkpoint, "first") + 1);
    ask_for_page(invocation, json_text(page, "next"));
}

static void on_recorded(struct invocation *invocation, UNUSED json_t *reply)
{
    ask_for_page(invocation, NULL);
}

/* Nothing is written unless the export is on record. */
static void on_checkpoint(struct invocation *invocation, json_t *reply)
{
    struct exporting *exporting = invocation->state;
    json_keep(&exporting->checkpoint, json_object_get(reply, "checkpoint"));
    exporting->reached = json_number(exporting->checkpoint, "first") - 1;
    exporting->archived = archived_notice(reply);
    AUTO_JSON json_t *body =
        json_pack("{ssssss}", "resource", events_resource.name, "filter", exporting->filter,
                  "format", format_names[exporting->output.printer.format]);
    invocation_send(invocation, (struct api_request){"/v1/exports", .body = body}, on_recorded);
}

static bool open_output(const struct invocation *invocation, struct error *err)
{
    const char *format = invocation_option(invocation, &option_output);
    const char *given = invocation_option(invocation, &option_file);
    const char *path = text_equal(given, "-") ? NULL : given;
    if (text_equal(format, format_names[FORMAT_TABLE])) {
        error_set(err, ERROR_USAGE, "an export is JSON Lines or CSV");
        return advise(err, "Use -o json or -o csv, or 'audit list' for a table.");
    }
    if (!path && invocation->reporter->owns_terminal) {
        error_set(err, ERROR_USAGE, "the export needs a file");
        return advise(err, "Add --file audit.jsonl or --file audit.csv.");
    }
    const bool csv = format ? text_equal(format, format_names[FORMAT_CSV]) : output_names_csv(path);
    return output_open(&((struct exporting *)invocation->state)->output, path,
                       csv ? FORMAT_CSV : FORMAT_JSON, err);
}

static void run_audit_export(struct invocation *invocation)
{
    const struct exporting *exporting =
        invocation_new_state(invocation, sizeof *exporting, exporting_free);
    AUTO_ERROR struct error err = {0};
    if (!read_filter(invocation, &err) || !open_output(invocation, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_BUF struct buf path = {0};
    buf_add(&path, "/v1/audit/checkpoint");
    api_add_parameter(&path, "q", exporting->is_run ? exporting->filter : NULL);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_checkpoint);
}

const struct command audit_export_command = {
    "audit export",
    "[FILTER]",
    "write events as JSON Lines or CSV",
    run_audit_export,
    TAKES_FILTER,
    &events_resource,
    PERMIT_VERIFY_AUDIT,
    .options = OPTIONS(&option_since, &option_until, &option_file)};

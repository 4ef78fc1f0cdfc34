/* "Lost since 14:00": a laptop's certificates, sessions, addresses and events since then. */
#include "api/model/event.h"
#include "api/model/filter.h"
#include "api/model/gap.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/command/table.h"
#include "tui/devices/devices.h"
#include "tui/devices/timeline_details.h"
#include "tui/settings.h"
#include "tui/users/users.h"

#include <stdlib.h>

#define DEFAULT_SPAN "24h"

/* The lists that make up a timeline, each read to its end. */
static const struct source {
    const char *member;
    const char *collection;
    const char *field, *value; /* its rows match where `field` equals this field of the laptop */
    const char *filter;        /* takes the time */
    const char *sort;
} sources[] = {
    /* Also those that were already open. */
    {"sessions", "sessions", "device", "id", "!ended:<%s", "started"},
    {"events", "events", "device", "id", "time:>=%s", "seq"},
    {"model_calls", "events", "user", "user", "type:=model.called time:>=%s", "seq"},
};

struct gathering {
    json_t *timeline;
    const struct source *source;
};

static void release(void *state)
{
    json_decref(((struct gathering *)state)->timeline);
    free(state);
}

static json_t *list_of(const json_t *timeline, const char *member)
{
    return json_object_get(timeline, member);
}

static void flag_address(const json_t *timeline, json_t *row)
{
    const json_t *addresses = list_of(timeline, "addresses");
    bool is_new = false;
    for (size_t i = 0; i < json_array_size(addresses); i++)
        is_new |= json_flag(json_array_get(addresses, i), "new") &&
                  text_equal(json_text(json_array_get(addresses, i), "address"),
                             json_text(row, "address"));
    json_object_set_new(row, "new_address", json_boolean(is_new));
}

static void take_certificate(const json_t *timeline, const json_t *event)
{
    const enum event_type type = event_type_named(json_text(event, "type"));
    if (type != EVENT_DEVICE_ENROLLED && type != EVENT_DEVICE_RENEWED && type != EVENT_SSH_ISSUED)
        return;
    json_array_append_new(list_of(timeline, "certificates"),
                          json_pack("{sssssssssb}", "time", json_text(event, "time"), "kind",
                                    type == EVENT_SSH_ISSUED ? "ssh" : "device", "serial",
                                    json_text(json_object_get(event, "detail"), "certificate"),
                                    "address", json_text(event, "address"), "new_address",
                                    json_flag(event, "new_address")));
}

static void add_to(json_t *totals, const char *key, int64_t amount)
{
    json_object_set_new(totals, key, json_integer(json_number(totals, key) + amount));
}

/* A call is recorded some time after it was made. */
static void drop_earlier_calls(json_t *timeline)
{
    json_t *calls = json_array();
    size_t i = 0;
    json_t *event = NULL;
    json_array_foreach (list_of(timeline, "model_calls"), i, event)
        if (json_time(json_object_get(event, "detail"), "called") >= json_time(timeline, "since"))
            json_array_append(calls, event);
    json_object_set_new(timeline, "model_calls", calls);
}

static void sum_up(json_t *timeline)
{
    json_t *totals = json_pack("{sisisisisi}", "sessions", 0, "sessions_begun_earlier", 0,
                               "bytes_in", 0, "bytes_out", 0, "new_addresses", 0);
    json_object_set_new(timeline, "totals", totals);
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (list_of(timeline, "addresses"), i, row)
        add_to(totals, "new_addresses", json_flag(row, "new"));
    json_array_foreach (list_of(timeline, "sessions"), i, row) {
        flag_address(timeline, row);
        add_to(totals, "sessions", 1);
        add_to(totals, "sessions_begun_earlier",
               json_time(row, "started") < json_time(timeline, "since"));
        add_to(totals, "bytes_in", json_number(row, "bytes_in"));
        add_to(totals, "bytes_out", json_number(row, "bytes_out"));
    }
    json_array_foreach (list_of(timeline, "events"), i, row) {
        flag_address(timeline, row);
        take_certificate(timeline, row);
    }
}

static void on_gaps(struct invocation *invocation, json_t *reply)
{
    json_t *timeline = ((struct gathering *)invocation->state)->timeline;
    json_t *gaps = list_of(timeline, "not_known");
    if (json_array_extend(gaps, json_object_get(reply, "rows")) != 0)
        gap_add(gaps, (struct gap){GAP_NOT_CHECKED, .subject = "portal"},
                "The portal did not say what is missing from its records.");
    drop_earlier_calls(timeline);
    sum_up(timeline);
    AUTO_SHEET struct sheet sheet = {0};
    AUTO_FREE char *markdown = timeline_markdown(timeline);
    describe_timeline(&sheet, timeline);
    /* A spreadsheet takes one table, so the gaps go to standard error. */
    const bool as_csv = text_equal(invocation_option(invocation, &option_output), "csv");
    for (size_t i = 0; as_csv && i < json_array_size(gaps); i++) {
        AUTO_FREE char *notice =
            xasprintf("not known: %s", json_text(json_array_get(gaps, i), "reason"));
        invocation->reporter->progress(invocation, notice);
    }
    if (as_csv)
        json_array_extend(list_of(timeline, "events"), list_of(timeline, "model_calls"));
    invocation_succeed(
        invocation,
        &(struct outcome){as_csv ? &events_resource : NULL,
                          as_csv ? list_of(timeline, "events") : timeline, &sheet,
                          invocation_option(invocation, &option_markdown) ? markdown : NULL,
                          .title = "Timeline", .markdown = markdown});
}

static const char *device_id(const json_t *timeline)
{
    return json_text(json_object_get(timeline, "device"), "id");
}

static void ask_about_device(struct invocation *invocation, const char *rest,
                             void (*replied)(struct invocation *invocation, json_t *body))
{
    const json_t *timeline = ((struct gathering *)invocation->state)->timeline;
    AUTO_FREE char *route = api_path("devices", device_id(timeline), rest);
    AUTO_BUF struct buf path = {0};
    buf_add(&path, route);
    api_add_parameter(&path, "since", json_text(timeline, "since"));
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, replied);
}

static void on_addresses(struct invocation *invocation, json_t *reply)
{
    const json_t *timeline = ((struct gathering *)invocation->state)->timeline;
    json_array_extend(list_of(timeline, "addresses"), json_object_get(reply, "rows"));
    ask_about_device(invocation, "/gaps", on_gaps);
    invocation->may_fail = true;
}

static void on_page(struct invocation *invocation, json_t *page);

/* The addresses come last, so that they cover every row. */
static void ask_for_more(struct invocation *invocation, const char *cursor)
{
    const struct gathering *gathering = invocation->state;
    const struct source *source = gathering->source;
    const char *since = json_text(gathering->timeline, "since");
    AUTO_BUF struct buf path = {0};
    if (source == sources + COUNT(sources)) {
        ask_about_device(invocation, "/addresses", on_addresses);
        return;
    }
    AUTO_FREE char *of_device = filter_exact(
        source->field, json_text(json_object_get(gathering->timeline, "device"), source->value));
    AUTO_FREE char *of_period = xasprintf(source->filter, since);
    AUTO_FREE char *filter = xasprintf("%s %s", of_device, of_period);
    buf_printf(&path, "/v1/%s?limit=%d&sort=%s", source->collection, PAGE_MAX_ROWS, source->sort);
    api_add_parameter(&path, "q", filter);
    api_add_parameter(&path, "after", cursor);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_page);
}

static bool has_gap(const json_t *gaps, enum gap_kind kind)
{
    for (size_t i = 0; i < json_array_size(gaps); i++)
        if (gap_kind_of(json_array_get(gaps, i)) == kind)
            return true;
    return false;
}

/* A page says if rows that it might have held were archived or deleted. */
static void note_removed_rows(json_t *timeline, const json_t *page)
{
    json_t *gaps = list_of(timeline, "not_known");
    AUTO_FREE char *archived = archived_notice(page);
    const int64_t deleted = json_time(json_object_get(page, "pruned"), "until");
    json_set_text(timeline, "archived", archived);
    if (archived && !has_gap(gaps, GAP_EVENTS_ARCHIVED))
        gap_add(gaps,
                (struct gap){GAP_EVENTS_ARCHIVED, "events",
                             .until = json_time(json_object_get(page, "archived"), "until")},
                "%s", archived);
    if (deleted >= json_time(timeline, "since") && !has_gap(gaps, GAP_SESSIONS_DELETED))
        gap_add(gaps, (struct gap){GAP_SESSIONS_DELETED, "sessions", .until = deleted},
                "Sessions that ended up to %s are past their retention, and may be left out here.",
                clock_rfc3339(deleted).text);
}

static void on_page(struct invocation *invocation, json_t *page)
{
    struct gathering *gathering = invocation->state;
    json_array_extend(list_of(gathering->timeline, gathering->source->member),
                      json_object_get(page, "rows"));
    note_removed_rows(gathering->timeline, page);
    gathering->source += !*json_text(page, "next");
    ask_for_more(invocation, json_text(page, "next"));
}

static void on_device(struct invocation *invocation, json_t *found)
{
    const struct gathering *gathering = invocation->state;
    json_object_set(gathering->timeline, "device",
                    json_array_get(json_object_get(found, "rows"), 0));
    ask_for_more(invocation, NULL);
}

static bool read_since(const char *text, int64_t now, int64_t *since, struct error *err)
{
    struct period period = {0};
    int64_t age = 0;
    if (clock_parse_span(text, &age))
        period.start = GREATER(now - age, SECOND);
    else if (!clock_parse_period(text, now, &period))
        error_set(err, ERROR_USAGE, "\"%s\" is not a time", text);
    if (period.start > now)
        error_set(err, ERROR_USAGE, "%s is still to come", text);
    *since = GREATER(period.start, SECOND);
    return err->code == ERROR_NONE ||
           advise(err, "Write it like 14:00, 90m, 2d or 2026-03-01T14:00:00Z.");
}

static void run_devices_timeline(struct invocation *invocation)
{
    const char *typed = invocation_option(invocation, &option_since);
    const int64_t now = api_now(invocation->api);
    int64_t since = 0;
    AUTO_ERROR struct error err = {0};
    if (!read_since(typed ? typed : DEFAULT_SPAN, now, &since, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    struct gathering *gathering = invocation_new_state(invocation, sizeof *gathering, release);
    *gathering = (struct gathering){
        json_pack("{snsssssns[]s[]s[]s[]s[]s[]}", "device", "since", clock_rfc3339(since).text,
                  "until", clock_rfc3339(now).text, "totals", "not_known", "addresses", "sessions",
                  "certificates", "events", "model_calls"),
        sources};
    resolve_targets(invocation, on_device);
}

const struct command devices_timeline_command = {
    "devices timeline",
    "DEVICE --since TIME",
    "show all that a laptop has done since then",
    run_devices_timeline,
    TAKES_ONE,
    &devices_resource,
    PERMIT_READ_AUDIT,
    .options = OPTIONS(&option_since, &option_markdown, &option_owner)};

/* A person among the targets stands for their only laptop. */
static void run_since(struct console *console, const struct question *question, const char *answer)
{
    const char *owner = json_text(json_array_get(question->targets, 0), users_resource.key);
    struct arguments arguments = {0};
    if (*answer)
        arguments_set(&arguments, &option_since, answer);
    if (*owner)
        arguments_set(&arguments, &option_owner, owner);
    task_start(task_new(console, question->command, &arguments,
                        *owner ? NULL : json_incref(question->targets)));
}

static void act_since(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    const struct command *command = command_named(binding->command);
    const bool on_person = nav_focus_screen(console) == &users_screen;
    json_t *targets =
        console->pager.title
            ? json_incref(json_object_get(console->pager.offers, binding->command))
            : target_in_focus(console, on_person ? &users_resource : command->resource);
    if (targets)
        input_ask(console,
                  (struct question){xstrdup("Since when? "),
                                    "Such as 14:00, 90m or 2026-03-01. Enter alone is " DEFAULT_SPAN
                                    ".",
                                    command, targets, run_since},
                  "");
}

static bool has_timeline_offer(const struct console *console)
{
    return offer_count(console, "devices timeline") == 1;
}

// clang-format off
const struct binding timeline_keys[] = {
    {{'t'}, ON_A_SCREEN, act_since, "t", "the laptop's timeline: all that it did since some time",
     "timeline", NEAR_ROW("devices timeline")},
    {{'t'}, ON_A_SCREEN, act_since, "t", WHERE("devices timeline", on_person)},
    {{'t'}, IN_PAGER, act_since, "t", .footer = "timeline", .command = "devices timeline",
     .applies = has_timeline_offer},
    {.run = NULL},
};
// clang-format on

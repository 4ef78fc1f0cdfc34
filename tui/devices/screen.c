/* The Devices screen: its columns, a laptop's details, and its keys. */
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/audit/audit.h"
#include "tui/command/table.h"
#include "tui/devices/devices.h"
#include "tui/sessions/sessions.h"
#include "tui/users/users.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    NAME_COLUMNS = 24
};

void describe_device_briefly(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *owner = join_fields(row, ", ", FIELDS("user_name", "user"));
    AUTO_FREE char *model = join_fields(row, ", ", FIELDS("model", "os"));
    AUTO_BUF struct buf status = {0};
    buf_add(&status, json_text(row, "status"));
    if (json_time(row, "blocked_at"))
        buf_printf(&status, " %s by %s", clock_relative(json_time(row, "blocked_at"), now).text,
                   json_text(row, "blocked_by"));
    if (*json_text(row, "reason"))
        buf_printf(&status, ": %s", json_text(row, "reason"));

    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s", json_text(row, "name"));
    sheet_fact(sheet, "Owner", TONE_STRONG, "%s", owner);
    sheet_fact(sheet, "Model", TONE_PLAIN, "%s", model);
    sheet_fact(sheet, "Serial", TONE_PLAIN, "%s", json_text(row, "serial"));
    sheet_fact(sheet, "Status", tone_of_status(json_text(row, "status")), "%s", buf_text(&status));
    if (json_time(row, "last_seen"))
        sheet_fact(sheet, "Last seen", TONE_PLAIN, "%s from %s",
                   clock_relative(json_time(row, "last_seen"), now).text,
                   json_text(row, "last_address"));
}

void describe_attempt(struct sheet *sheet, const json_t *device)
{
    if (json_time(device, "refused_at"))
        sheet_fact(sheet, "Tried again", TONE_BAD, "%s from %s, and was refused",
                   json_text(device, "refused_at"), json_text(device, "refused_address"));
}

static void describe_device(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_device_briefly(sheet, row, now);
    describe_attempt(sheet, row);
    if (json_time(row, "cert_expires"))
        describe_certificate(sheet, row, now);
    describe_time(sheet, "Enrolled", json_time(row, "enrolled"), now);
    if (json_time(row, "signed_in") > json_time(row, "enrolled"))
        describe_time(sheet, "Signed in", json_time(row, "signed_in"), now);
    const int64_t skew = json_number(row, "clock_skew") * SECOND;
    if (llabs(skew) >= HARMLESS_SKEW)
        sheet_fact(sheet, "Clock", TONE_WARN, "%s %s the portal's",
                   clock_span_words(llabs(skew)).text, skew > 0 ? "ahead of" : "behind");
    sheet_fact(sheet, "Older record", TONE_PLAIN, "%s", json_text(row, "replaces"));
    sheet_fact(sheet, "Newer record", TONE_PLAIN, "%s", json_text(row, "replaced_by"));
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_device_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), NAME_COLUMNS);
    AUTO_FREE char *facts = join_fields(row, "  ", FIELDS("status", "model", "serial"));
    if (json_time(row, "last_seen"))
        sheet_fact(sheet, name, TONE_PLAIN, "%s  seen %s ago", facts,
                   clock_span_short(now - json_time(row, "last_seen")).text);
    else
        sheet_fact(sheet, name, TONE_PLAIN, "%s", facts);
    sheet_clip_last(sheet);
}

void describe_device_to_tell_apart(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), NAME_COLUMNS);
    AUTO_FREE char *facts = join_fields(row, ", ", FIELDS("status", "model", "serial"));
    const int64_t open = json_number(row, "sessions");
    sheet_fact(sheet, name, TONE_PLAIN, "%s; seen %s from %s; %" PRId64 " open session%s", facts,
               clock_relative(json_time(row, "last_seen"), now).text,
               json_text(row, "last_address"), open, text_plural(open));
}

void describe_device_with_owner(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), NAME_COLUMNS);
    AUTO_FREE char *facts = join_fields(row, "  ", FIELDS("user", "status"));
    const int64_t open = json_number(row, "sessions");
    if (open)
        sheet_fact(sheet, name, TONE_WARN, "%s  %" PRId64 " open session%s", facts, open,
                   text_plural(open));
    else
        sheet_fact(sheet, name, TONE_PLAIN, "%s  %s", facts, json_text(row, "serial"));
    sheet_clip_last(sheet);
}

static const struct column columns[] = {
    {"NAME", "name", .min_width = 16, .max_width = 28, .grow = 2},
    {"PERSON", "user_name", .min_width = 19, .max_width = 26, .grow = 1, .rank = 5},
    {"OWNER", "user", .min_width = 26, .max_width = 36, .grow = 2, .tone = TONE_ACCENT},
    {"MODEL", "model", .min_width = 12, .max_width = 22, .grow = 1, .rank = 4},
    {"SYSTEM", "os", .min_width = 14, .max_width = 20, .grow = 1, .rank = 7, .tone = TONE_QUIET},
    {"SERIAL", "serial", .min_width = 10, .max_width = 12, .grow = 1, .rank = 2},
    {"ADDRESS", "last_address", .min_width = 15, .rank = 6, .tone = TONE_QUIET},
    {"STATUS", "status", .min_width = 7, .format = cell_status},
    {"SEEN", "last_seen", .min_width = 4, .rank = 1, .right = true, .format = cell_age},
    {"CERT", "cert_expires", .min_width = 4, .rank = 3, .right = true, .format = cell_time_left},
    {"SSH", "sessions", .min_width = 3, .rank = 1, .right = true, .format = cell_tally},
    {0},
};

static char *siblings_of(const json_t *device)
{
    AUTO_FREE char *owner = filter_exact("user", json_text(device, "user"));
    AUTO_FREE char *self = filter_exact("id", json_text(device, "id"));
    return xasprintf("%s !%s", owner, self);
}

static char *rows_about(const json_t *device)
{
    return filter_exact("device", json_text(device, "id"));
}

static const struct section sections[] = {
    {"The owner's other laptops", .describe = describe_device_in_a_line, &devices_resource,
     siblings_of, "-last_seen", .limit = 10},
    {"Latest sessions", .describe = describe_session_in_a_line, &sessions_resource, rows_about,
     "-started", .limit = 5},
    {"Latest events", .describe = describe_event_in_a_line, &events_resource, rows_about, "-seq",
     .limit = 20},
    {0},
};

const struct screen devices_screen = {
    .key = '2',
    .title = "Devices",
    .noun = "laptop",
    .placeholder = "DEVICE",
    .describe = describe_device,
    .can_mark = true,
    .completes_title = true,
    .resource = &devices_resource,
    .columns = columns,
    .title_field = "name",
    .sections = sections,
    .references = REFERENCES({"Owner", "user", &users_resource},
                             {"Older record", "replaces", &devices_resource},
                             {"Newer record", "replaced_by", &devices_resource}),
    .examples = "status:held  !status:revoked  seen:>7d",
    .when_empty =
        "No laptop has enrolled yet. Start with  :users add EMAIL  and  :users invite EMAIL",
};

static bool on_all_laptops(const struct console *console)
{
    return on_person(console) || console->view->screen == &choice_screen;
}

/* Runs the command on the laptops of the person in focus. */
static void act_on_owner(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    const struct view *view = console->view;
    AUTO_JSON json_t *person =
        view->screen == &choice_screen ? view->kind->subject(view) : nav_focus(console);
    if (!person) {
        notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN, "No person is selected.");
        return;
    }
    struct arguments arguments = {0};
    arguments_set(&arguments, &option_owner, json_text(link_row(person), "email"));
    task_start(task_new(console, command_named(binding->command), &arguments, NULL));
}

// clang-format off
const struct binding block_keys[] = {
    {{'H'}, ON_A_SCREEN, act_on_owner, "H", .footer = "hold all",
     WHERE("devices hold", on_all_laptops)},
    {{'R'}, ON_A_SCREEN, act_on_owner, "R", .footer = "revoke one",
     WHERE("devices revoke", on_person)},
    {{'R'}, ON_A_SCREEN, act_on_selection, "R",
     "revoke the selected or marked laptops, for good; on a person, choose which", "revoke",
     NEAR_ROW("devices revoke")},
    {{'H'}, ON_A_SCREEN, act_on_selection, "H", "hold them until released; on a person, all theirs",
     "hold", NEAR_ROW("devices hold")},
    {.run = NULL},
};

const struct binding after_block_keys[] = {
    {{'r'}, ON_A_SCREEN, act_on_selection, "r", "show the receipt of a revoke or hold", "receipt",
     NEAR_ROW("devices receipt")},
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "release a hold", "release",
     NEAR_ROW("devices release")},
    {.run = NULL},
};
// clang-format on

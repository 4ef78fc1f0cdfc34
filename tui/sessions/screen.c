/* The Sessions screen: its columns, a session's details, and its key. */
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/audit/audit.h"
#include "tui/sessions/sessions.h"

enum tone tone_of_session(const json_t *session)
{
    const char *status = json_text(session, "status");
    return text_equal(status, "open")     ? TONE_GOOD
           : text_equal(status, "closed") ? TONE_QUIET
                                          : TONE_WARN;
}

void describe_session(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *in = text_bytes(json_number(row, "bytes_in"));
    AUTO_FREE char *out = text_bytes(json_number(row, "bytes_out"));
    AUTO_FREE char *status = join_fields(row, ": ", FIELDS("status", "end_reason"));
    sheet_fact(sheet, "Person", TONE_STRONG, "%s", json_text(row, "user"));
    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s (%s)", json_text(row, "device_name"),
               json_text(row, "device"));
    sheet_fact(sheet, "From", TONE_PLAIN, "%s", json_text(row, "address"));
    sheet_fact(sheet, "VM", TONE_PLAIN, "%s", json_text(row, "vm"));
    sheet_fact(sheet, "Status", tone_of_session(row), "%s", status);
    describe_time(sheet, "Started", json_time(row, "started"), now);
    describe_time(sheet, "Ended", json_time(row, "ended"), now);
    sheet_fact(sheet, "Traffic", TONE_PLAIN, "%s to the VM, %s to the laptop", in, out);
    sheet_fact(sheet, "Certificate", TONE_PLAIN, "%s", json_text(row, "certificate"));
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_session_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *time = time_in_brief(json_time(row, "started"), now);
    AUTO_FREE char *out = text_bytes(json_number(row, "bytes_out"));
    sheet_fact(sheet, time, tone_of_session(row), "%-7s  %s → %s  from %s  %s out",
               json_text(row, "status"), json_text(row, "device_name"), json_text(row, "vm"),
               json_text(row, "address"), out);
    sheet_clip_last(sheet);
}

static struct cell cell_bytes(const struct cell_source *source)
{
    return (struct cell){text_bytes(json_number(source->row, source->field)), TONE_PLAIN};
}

static struct cell cell_state(const struct cell_source *source)
{
    return (struct cell){xstrdup(json_text(source->row, source->field)),
                         tone_of_session(source->row)};
}

static const struct column columns[] = {
    {"LAPTOP", "device_name", .min_width = 14, .max_width = 28, .grow = 1},
    {"PERSON", "user", .min_width = 24, .max_width = 36, .grow = 1, .rank = 4, .tone = TONE_ACCENT},
    {"VM", "vm", .min_width = 12, .max_width = 24, .grow = 1},
    {"ADDRESS", "address", .min_width = 15, .max_width = 20, .grow = 1, .rank = 2},
    {"STATUS", "status", .min_width = 7, .format = cell_state},
    {"ENDED BY", "end_reason", .min_width = 13, .rank = 5, .tone = TONE_QUIET},
    {"AGE", "started", .min_width = 4, .right = true, .format = cell_age},
    {"IN", "bytes_in", .min_width = 6, .rank = 3, .right = true, .format = cell_bytes},
    {"OUT", "bytes_out", .min_width = 6, .rank = 1, .right = true, .format = cell_bytes},
    {0},
};

static char *events_in(const json_t *session)
{
    return filter_quote(json_text(session, "id"));
}

static const struct section sections[] = {
    {"Events", .describe = describe_event_in_a_line, &events_resource, events_in, "-seq",
     .limit = 20},
    {0},
};

const struct screen sessions_screen = {
    .key = '5',
    .title = "Sessions",
    .describe = describe_session,
    .resource = &sessions_resource,
    .columns = columns,
    .title_field = "id",
    .refresh = 2 * SECOND,
    .sections = sections,
    .references =
        REFERENCES({"Person", "user", &users_resource}, {"Laptop", "device", &devices_resource},
                   {"VM", "vm_id", &vms_resource}),
    .examples = "status:open  out:>1000000  started:<1h",
    .when_empty = "Nobody has connected to a sandbox yet.",
};

// clang-format off
const struct binding session_keys[] = {
    {{'X'}, ON_A_SCREEN, act_on_selection, "X", "end the selected session", "end",
     ON_ROW("sessions end")},
    {.run = NULL},
};
// clang-format on

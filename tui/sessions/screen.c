#include "tui/command/screen.h"
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"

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

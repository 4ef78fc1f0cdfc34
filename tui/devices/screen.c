#include "tui/command/screen.h"
#include "api/model/filter.h"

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

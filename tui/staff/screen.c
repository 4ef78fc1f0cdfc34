#include "tui/command/screen.h"
#include "api/model/filter.h"

static const struct column columns[] = {
    {"EMAIL", "email", .min_width = 24, .max_width = 40, .grow = 2, .tone = TONE_ACCENT},
    {"ROLES", "roles", .min_width = 12, .max_width = 30, .grow = 1},
    {"TEAMS", "teams", .min_width = 12, .max_width = 30, .grow = 1, .rank = 3},
    {"ADDED BY", "added_by", .min_width = 20, .max_width = 36, .grow = 1, .rank = 2,
     .tone = TONE_QUIET},
    {"STATUS", "status", .min_width = 7, .format = cell_status},
    {"CERT", "cert_expires", .min_width = 4, .right = true, .format = cell_time_left},
    {"ADDED", "added", .min_width = 5, .rank = 1, .right = true, .format = cell_age},
    {0},
};

static char *done_by(const json_t *admin)
{
    return filter_exact("actor", json_text(admin, "email"));
}

static const struct section sections[] = {
    {"What they did last", .describe = describe_event_in_a_line, &events_resource, done_by, "-seq",
     .limit = 20},
    {0},
};

const struct screen admins_screen = {
    .title = "Staff",
    .resource = &admins_resource,
    .columns = columns,
    .title_field = "email",
    .sections = sections,
    .examples = "role:security  status:active  cert:<14d",
    .when_empty = "There are no staff certificates.",
};

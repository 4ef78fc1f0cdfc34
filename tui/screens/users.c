#include "api/model/filter.h"
#include "tui/screens/screen.h"

static const struct column columns[] = {
    {"EMAIL", "email", .min_width = 24, .max_width = 44, .grow = 2, .tone = TONE_ACCENT},
    {"NAME", "name", .min_width = 18, .max_width = 36, .grow = 2},
    {"TEAM", "team", .min_width = 12, .max_width = 24, .grow = 1, .rank = 1},
    {"PROJECT", "project", .min_width = 24, .max_width = 36, .grow = 1, .rank = 3,
     .tone = TONE_QUIET},
    {"ADDED", "added", .min_width = 5, .rank = 2, .right = true, .format = cell_age},
    {0},
};

static char *rows_about(const json_t *user)
{
    return filter_exact("user", json_text(user, "email"));
}

static const struct related related[] = {
    {"Laptops", &devices_resource, rows_about, "-last_seen", 10, describe_device_in_a_line},
    {"VMs", &vms_resource, rows_about, "name", 10, describe_vm_in_a_line},
    {"Latest events", &events_resource, rows_about, "-seq", 20, describe_event_in_a_line},
    {0},
};

const struct screen users_screen = {
    .key = '3',
    .title = "Users",
    .resource = &users_resource,
    .columns = columns,
    .title_field = "email",
    .related = related,
    .examples = "team:research  added:<7d",
    .when_empty = "Nobody has been added yet. Start with  :users add EMAIL",
};

#include "base/clock.h"
#include "tui/command/screen.h"
#include "tui/vms/sandbox_details.h"

static struct cell cell_latest(const struct cell_source *source)
{
    return (struct cell){xstrdup(json_text(source->row, source->field)), tone_of_host(source->row)};
}

static const struct column columns[] = {
    {"HOST", "host", .min_width = 28, .max_width = 48, .grow = 3},
    {"VM", "vm", .min_width = 12, .max_width = 24, .grow = 1},
    {"OWNER", "user", .min_width = 24, .max_width = 36, .grow = 1, .rank = 3, .tone = TONE_ACCENT},
    {"LATEST", "status", .min_width = 7, .format = cell_latest},
    {"REACHED", "reached", .min_width = 7, .rank = 1, .right = true, .format = cell_tally},
    {"REFUSED", "refused", .min_width = 7, .right = true, .format = cell_tally},
    {"SEEN", "last_seen", .min_width = 4, .right = true, .format = cell_age},
    {"REASON", "reason", .min_width = 20, .max_width = 50, .grow = 2, .rank = 2,
     .tone = TONE_QUIET},
    {0},
};

const struct screen hosts_screen = {
    .title = "Hosts",
    .resource = &hosts_resource,
    .columns = columns,
    .title_field = "host",
    .refresh = 2 * SECOND,
    .references = REFERENCES({"VM", "vm_id", &vms_resource}, {"Owner", "user", &users_resource}),
    .examples = "status:refused  vm:vm-maria  seen:<1h",
    .when_empty = "No sandbox has tried to reach a host yet.",
};

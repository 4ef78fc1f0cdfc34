#include "base/clock.h"
#include "tui/command/screen.h"

static const struct column columns[] = {
    {"KIND", "kind", .min_width = 6, .tone = TONE_QUIET},
    {"NAME", "name", .min_width = 18, .max_width = 40, .grow = 2},
    {"OWNER", "user", .min_width = 24, .max_width = 40, .grow = 2, .tone = TONE_ACCENT},
    {"STATUS", "status", .min_width = 7, .format = cell_status},
    {"SEEN", "last_seen", .min_width = 4, .right = true, .format = cell_age},
    {"CERT", "cert_expires", .min_width = 4, .rank = 1, .right = true, .format = cell_time_left},
    {0},
};

const struct screen stragglers_screen = {
    .title = "Stragglers",
    .resource = &stragglers_resource,
    .columns = columns,
    .title_field = "name",
    .refresh = 10 * SECOND,
    .examples = "kind:vm  status:active  seen:>7d",
    .when_empty = "Nobody has yet to move to a new authority.",
};

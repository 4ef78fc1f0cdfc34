/* The Staff screen: its columns and its keys. */
#include "api/model/filter.h"
#include "base/clock.h"
#include "tui/audit/audit.h"
#include "tui/staff/staff.h"

void describe_admin_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *roles = json_display(json_object_get(row, "roles"));
    sheet_fact(sheet, roles, TONE_WARN, "%s  %s  added %s by %s", json_text(row, "status"),
               json_text(row, "id"), clock_relative(json_time(row, "added"), now).text,
               json_text(row, "added_by"));
    sheet_clip_last(sheet);
}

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
    .noun = "role",
    .resource = &admins_resource,
    .columns = columns,
    .title_field = "email",
    .sections = sections,
    .examples = "role:security  status:active  cert:<14d",
    .when_empty = "There are no staff certificates.",
};

static bool has_admins_offer(const struct console *console)
{
    return offer_count(console, "admins revoke") > 0;
}

// clang-format off
const struct binding staff_keys[] = {
    {{'R'}, ON_A_SCREEN, act_on_selection, "R", .footer = "revoke", ON_ROW("admins revoke"),
     .not_typed_ahead_in_search = true},
    {{'A'}, IN_PAGER, act_on_offer, "A", "on a receipt, revoke the owner's staff certificates too",
     "revoke staff cert", .command = "admins revoke", .applies = has_admins_offer},
    {.run = NULL},
};
// clang-format on

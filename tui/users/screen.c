/* The Users screen: its columns, a person's details, and its keys. */
#include "api/client.h"
#include "api/model/filter.h"
#include "api/model/user.h"
#include "base/buf.h"
#include "base/clock.h"
#include "tui/audit/audit.h"
#include "tui/devices/devices.h"
#include "tui/sessions/sessions.h"
#include "tui/spend/spend.h"
#include "tui/staff/staff.h"
#include "tui/users/users.h"
#include "tui/vms/vms.h"

enum tone tone_of_user(const json_t *user)
{
    static const enum tone tones[] = {
        [USER_ACTIVE] = TONE_GOOD, [USER_SUSPENDED] = TONE_WARN, [USER_OFFBOARDED] = TONE_QUIET};
    return tones[user_status_named(json_text(user, "status"))];
}

static void describe_user(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_BUF struct buf status = {0};
    buf_add(&status, json_text(row, "status"));
    if (json_time(row, "blocked_at"))
        buf_printf(&status, " %s by %s", clock_relative(json_time(row, "blocked_at"), now).text,
                   json_text(row, "blocked_by"));
    sheet_fact(sheet, "Email", TONE_STRONG, "%s", json_text(row, "email"));
    sheet_fact(sheet, "Name", TONE_STRONG, "%s", json_text(row, "name"));
    sheet_fact(sheet, "Team", TONE_PLAIN, "%s", json_text(row, "team"));
    sheet_fact(sheet, "Project", TONE_PLAIN, "%s", json_text(row, "project"));
    sheet_fact(sheet, "Status", tone_of_user(row), "%s", buf_text(&status));
    describe_time(sheet, "Added", json_time(row, "added"), now);
}

void describe_user_in_a_line(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    AUTO_FREE char *facts = join_fields(row, "  ", FIELDS("status", "name", "team"));
    sheet_fact(sheet, json_text(row, "email"), TONE_PLAIN, "%s", facts);
    sheet_clip_last(sheet);
}

static struct cell cell_state(const struct cell_source *source)
{
    return (struct cell){xstrdup(json_text(source->row, source->field)), tone_of_user(source->row)};
}

static const struct column columns[] = {
    {"EMAIL", "email", .min_width = 24, .max_width = 44, .grow = 2, .tone = TONE_ACCENT},
    {"NAME", "name", .min_width = 18, .max_width = 36, .grow = 2},
    {"TEAM", "team", .min_width = 12, .max_width = 24, .grow = 1, .rank = 1},
    {"PROJECT", "project", .min_width = 24, .max_width = 36, .grow = 1, .rank = 3,
     .tone = TONE_QUIET},
    {"STATUS", "status", .min_width = 10, .format = cell_state},
    {"ADDED", "added", .min_width = 5, .rank = 2, .right = true, .format = cell_age},
    {0},
};

static char *rows_about(const json_t *user)
{
    return filter_exact("user", json_text(user, "email"));
}

static char *laptops_in_use(const json_t *user)
{
    AUTO_FREE char *owner = rows_about(user);
    return xasprintf("%s !status:revoked", owner);
}

static char *unfinished_attempts(const json_t *user)
{
    AUTO_FREE char *owner = rows_about(user);
    return xasprintf("%s !status:done", owner);
}

static char *staff_certificates(const json_t *user)
{
    AUTO_FREE char *holder = filter_exact("email", json_text(user, "email"));
    return xasprintf("%s status:active", holder);
}

static char *diagnosis_path(const json_t *user)
{
    return api_path("users", json_text(user, "email"), "/diagnosis");
}

static char *provisioning_path(const json_t *user)
{
    return api_path("users", json_text(user, "email"), "/provisioning");
}

static const struct section sections[] = {
    {"", .leads = true, PERMIT_READ_DEVICES, describe_diagnosis_briefly, .path = diagnosis_path},
    {"Laptops", .describe = describe_device_in_a_line, &devices_resource, rows_about, "-last_seen",
     .limit = 10},
    {"VMs", .describe = describe_vm_in_a_line, &vms_resource, rows_about, "name", .limit = 10},
    {"Spend", .permit = PERMIT_READ_SPEND, describe_spend_of_person, .path = spend_path_of_person,
     .watches = &spend_resources[BY_USER]},
    {"", .permit = PERMIT_READ_VMS, describe_unfinished_provisioning, .path = provisioning_path},
    {"Staff certificates", .describe = describe_admin_in_a_line, &admins_resource,
     staff_certificates, "-added", .limit = 5},
    {"Latest sessions", .describe = describe_session_in_a_line, &sessions_resource, rows_about,
     "-started", .limit = 3},
    {"Unfinished enrollments", .describe = describe_enrollment_in_a_line, &enrollments_resource,
     unfinished_attempts, "-started", .limit = 3},
    {"Latest events", .describe = describe_event_in_a_line, &events_resource, rows_about, "-seq",
     .limit = 10},
    {0},
};

const struct screen users_screen = {
    .key = '3',
    .title = "Users",
    .noun = "person",
    .irregular_plural = "people",
    .placeholder = "EMAIL",
    .describe = describe_user,
    .resource = &users_resource,
    .columns = columns,
    .title_field = "email",
    .sections = sections,
    .examples = "team:research  status:suspended  added:<7d",
    .when_empty = "Nobody has been added yet. Start with  :users add EMAIL",
};

static const struct section choices[] = {
    {"Their laptops", .describe = describe_device_to_tell_apart, &devices_resource, laptops_in_use,
     "-last_seen", .limit = 100},
    {"⚠ They also hold staff certificates, whose keys may be on that laptop",
     .describe = describe_admin_in_a_line, &admins_resource, staff_certificates, "-added",
     .limit = 5},
    {0},
};

const struct screen choice_screen = {
    .title = "Which laptop?",
    .resource = &users_resource,
    .sections = choices,
    .lead =
        "Go down to the lost one, and press Enter to revoke it. If you cannot tell which it is, H "
        "holds them all, and that can be undone.",
};

static bool choosing_a_laptop(const struct console *console)
{
    return console->view->screen == &choice_screen && nav_focus_screen(console) == &devices_screen;
}

bool on_person(const struct console *console)
{
    return nav_focus_screen(console) == &users_screen && console->view->screen != &choice_screen;
}

bool near_person(const struct console *console)
{
    return screen_field_for(nav_focus_screen(console), &users_resource) != NULL;
}

static bool leads_to_person(const struct console *console)
{
    return near_person(console) && nav_focus_screen(console) != &users_screen;
}

static void act_open_person(struct console *console, UNUSED const struct binding *binding,
                            UNUSED int32_t key)
{
    AUTO_FREE char *email = focus_key(console, &users_resource);
    AUTO_JSON json_t *link = link_to_key(&users_resource, email);
    leave_by(console, link);
}

// clang-format off
const struct binding picker_keys[] = {
    {{PRESS_ENTER}, IN_PAGE, act_on_selection, "Enter", .footer = "revoke",
     .command = "devices revoke", .applies = choosing_a_laptop},
    {.run = NULL},
};

const struct binding suspend_keys[] = {
    {{'S'}, ON_A_SCREEN, act_on_selection, "S", "suspend the selected person", "suspend",
     ON_ROW("users suspend")},
    {{'P'}, ON_A_SCREEN, act_on_selection, "P", "give them a Google Cloud project and a VM",
     "provision", ON_ROW("users provision")},
    {.run = NULL},
};

const struct binding person_keys[] = {
    {{'p'}, ON_A_SCREEN, act_open_person, "p", "go to the person that the row belongs to", "person",
     .dependence = ON_ROWS, .applies = leads_to_person},
    {.run = NULL},
};

const struct binding restore_keys[] = {
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "restore a suspended person", "restore",
     ON_ROW("users restore")},
    {.run = NULL},
};
// clang-format on

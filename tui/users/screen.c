/* The Users screen: its columns, a person's details, and its keys. */
#include "api/client.h"
#include "api/model/enrollment.h"
#include "api/model/filter.h"
#include "api/model/user.h"
#include "base/buf.h"
#include "base/clock.h"
#include "tui/command/describe.h"
#include "tui/command/screen.h"
#include "tui/spend/details.h"
#include "tui/spend/screen.h"
#include "tui/users/provision_details.h"

enum tone tone_of_user(const json_t *user)
{
    static const enum tone tones[] = {
        [USER_ACTIVE] = TONE_GOOD, [USER_SUSPENDED] = TONE_WARN, [USER_OFFBOARDED] = TONE_QUIET};
    return tones[user_status_named(json_text(user, "status"))];
}

void describe_user(struct sheet *sheet, const json_t *row, int64_t now)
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

void describe_admin_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *roles = json_display(json_object_get(row, "roles"));
    sheet_fact(sheet, roles, TONE_WARN, "%s  %s  added %s by %s", json_text(row, "status"),
               json_text(row, "id"), clock_relative(json_time(row, "added"), now).text,
               json_text(row, "added_by"));
    sheet_clip_last(sheet);
}

enum tone tone_of_enrollment(const json_t *attempt)
{
    static const enum tone tones[] = {[ENROLLMENT_OPEN] = TONE_PLAIN,
                                      [ENROLLMENT_PENDING] = TONE_WARN,
                                      [ENROLLMENT_DONE] = TONE_GOOD,
                                      [ENROLLMENT_FAILED] = TONE_BAD,
                                      [ENROLLMENT_TIMED_OUT] = TONE_QUIET};
    return tones[enrollment_status_named(json_text(attempt, "status"))];
}

void describe_enrollment_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *time = time_in_brief(json_time(row, "started"), now);
    AUTO_FREE char *facts = join_fields(row, "  ", FIELDS("reference", "status", "name", "reason"));
    sheet_fact(sheet, time, tone_of_enrollment(row), "%s", facts);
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

/* People, their staff certificates and their attempts to enroll, in words. */
#include "api/model/enrollment.h"
#include "api/model/user.h"
#include "base/buf.h"
#include "base/clock.h"
#include "tui/command/describe.h"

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

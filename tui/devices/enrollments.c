/* Attempts to enroll a laptop: their screen, and approving one. No key approves, because staff
 * must type the reference that the owner reads out. */
#include "api/model/enrollment.h"
#include "api/model/filter.h"
#include "base/clock.h"
#include "tui/audit/audit.h"
#include "tui/command/rows.h"
#include "tui/devices/devices.h"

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
    return (struct cell){xstrdup(json_text(source->row, source->field)),
                         tone_of_enrollment(source->row)};
}

static const struct column columns[] = {
    {"REFERENCE", "reference", .min_width = 9},
    {"PERSON", "user", .min_width = 22, .max_width = 36, .grow = 2, .tone = TONE_ACCENT},
    {"LAPTOP", "name", .min_width = 14, .max_width = 24, .grow = 1, .rank = 4},
    {"ADDRESS", "address", .min_width = 15, .rank = 5, .tone = TONE_QUIET},
    {"STATUS", "status", .min_width = 9, .format = cell_state},
    {"STEP", "step", .min_width = 11, .rank = 3},
    {"AGE", "started", .min_width = 4, .rank = 1, .right = true, .format = cell_age},
    {"REASON", "reason", .min_width = 20, .grow = 3, .rank = 2},
    {0},
};

static char *events_of(const json_t *attempt)
{
    return filter_quote(json_text(attempt, "reference"));
}

static const struct section sections[] = {
    {"Events", .describe = describe_event_in_a_line, &events_resource, events_of, "-seq",
     .limit = 20},
    {0},
};

const struct screen enrollments_screen = {
    .key = '6',
    .title = "Enrollments",
    .resource = &enrollments_resource,
    .columns = columns,
    .title_field = "reference",
    .refresh = 2 * SECOND,
    .sections = sections,
    .references =
        REFERENCES({"Person", "user", &users_resource}, {"Device", "device", &devices_resource},
                   {"Had the key of", "old_device", &devices_resource}),
    .examples = "status:pending  status:failed,timed_out",
    .when_empty = "No laptop has tried to enroll yet.",
};

static void on_approved(struct invocation *invocation, json_t *row)
{
    AUTO_FREE char *summary = xasprintf("Approved %s: %s of %s, at %s, can now finish enrolling.",
                                        json_text(row, "reference"), json_text(row, "name"),
                                        json_text(row, "user"), json_text(row, "address"));
    invocation_succeed(invocation,
                       &(struct outcome){&enrollments_resource, row, .summary = summary});
}

static void run_enrollments_approve(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("enrollments", invocation_operand(invocation), "/approve");
    AUTO_JSON json_t *body = json_object();
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                    on_approved);
}

const struct command *const enrollment_commands[] = {
    COMMAND("enrollments list", "[FILTER]", "list attempts to enroll, newest first",
            LIST_OF(enrollments_resource)),
    COMMAND("enrollments show", "REFERENCE", "show how far an attempt came, and why it ended",
            run_show, TAKES_ONE, .resource = &enrollments_resource),
    COMMAND("enrollments approve", "REFERENCE", "let a sign-in enroll after a revoke or hold",
            run_enrollments_approve, TAKES_ONE, &enrollments_resource, PERMIT_APPROVE,
            .traits = COMMAND_CHANGES),
    NULL,
};

/* Ending SSH sessions. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/change.h"
#include "tui/command/rows.h"
#include "tui/sessions/sessions.h"

static bool is_over(const json_t *session)
{
    return text_equal(json_text(session, "status"), "closed");
}

static void report(const json_t *sessions, int64_t now, bool final, struct outcome *outcome,
                   struct sheet *sheet, struct error *err)
{
    size_t i = 0;
    json_t *session = NULL;
    json_array_foreach (sessions, i, session) {
        describe_session_in_a_line(sheet, session, now);
        if (final && !is_over(session)) {
            error_set(err, ERROR_UNCONFIRMED, "%s has not confirmed that %s has ended",
                      json_text(session, "vm"), json_text(session, "id"));
            error_set_next(err, "It ends when that VM is back in contact.");
        }
    }
    outcome->sheet = sheet;
    outcome->brief = true;
}

static const struct status_poll closing = {"/v1/sessions/resolve", "names", 5 * SECOND, is_over,
                                           .report = report};

static void describe_one(struct sheet *sheet, const json_t *row, UNUSED const json_t *found,
                         int64_t now)
{
    describe_session(sheet, row, now);
}

static const struct change session_ending = {
    .verb = "end",
    .noun = "session",
    .name_field = "id",
    .title = "End",
    .doing = "Ending",
    .done = "Asked to end",
    .unchanged = "Already over or ending:",
    .tone = TONE_WARN,
    .default_reason = "",
    .effect = "The connection and the programs that it started are ended. The laptop can connect "
              "again at once: to keep it out, hold or revoke it.",
    .describe_one = describe_one,
    .describe_in_a_line = describe_session_in_a_line,
    .poll = &closing,
};

const struct command *const session_commands[] = {
    COMMAND("sessions list", "[FILTER]", "list SSH sessions, newest first",
            LIST_OF(sessions_resource)),
    COMMAND("sessions show", "SESSION", "show a session", run_show_named, TAKES_ONE,
            .resource = &sessions_resource),
    COMMAND("sessions end", "SESSION...", "end sessions and what they started", run_change,
            TAKES_MANY, &sessions_resource, PERMIT_END_SESSION, COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes), .change = &session_ending),
    NULL,
};

/* Google Cloud: provisioning a person's project and VM, and the status of each source. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/users/users.h"

#include <stdlib.h>

static const struct look {
    const char *status;
    const char *sign;
    enum tone tone;
} looks[] = {{"done", "✓", TONE_GOOD},
             {"running", "◌", TONE_WARN},
             {"failed", "✗", TONE_BAD},
             {"planned", "·", TONE_PLAIN}};

static bool has_status(const json_t *row, const char *status)
{
    return text_equal(json_text(row, "status"), status);
}

static const struct look *look_of(const json_t *step)
{
    const struct look *look = looks;
    while (look < looks + COUNT(looks) - 1 && !has_status(step, look->status))
        look++;
    return look;
}

static void describe_steps(struct sheet *sheet, const json_t *run)
{
    size_t i = 0;
    const json_t *step = NULL;
    json_array_foreach (json_object_get(run, "steps"), i, step) {
        sheet_fact(sheet, json_text(step, "title"), look_of(step)->tone, "%s %s",
                   look_of(step)->sign, json_text(step, "action"));
        if (*json_text(step, "note"))
            sheet_fact(sheet, "", TONE_WARN, "! %s", json_text(step, "note"));
        if (!text_equal(json_text(step, "step"), json_text(run, "step")) ||
            !*json_text(run, "error"))
            continue;
        sheet_fact(sheet, "", look_of(step)->tone, "%s%s.",
                   has_status(step, "failed") ? "" : "Trying again. ", json_text(run, "error"));
        sheet_fact(sheet, "", TONE_STRONG, "%s", json_text(run, "fix"));
    }
}

static void describe_provisioning(struct sheet *sheet, const json_t *run, UNUSED int64_t now)
{
    describe_steps(sheet, run);
    if (has_status(run, "failed") || has_status(run, "running"))
        return;
    sheet_gap(sheet);
    size_t i = 0;
    const json_t *task = NULL;
    json_array_foreach (json_object_get(run, "by_hand"), i, task)
        sheet_fact(sheet, i ? "" : "By hand", TONE_STRONG, "%s", json_string_value(task));
}

void describe_unfinished_provisioning(struct sheet *sheet, const json_t *run, UNUSED int64_t now)
{
    if (!has_status(run, "failed") && !has_status(run, "running"))
        return;
    sheet_heading(sheet, "Provisioning");
    describe_steps(sheet, run);
}

void describe_sources(struct sheet *sheet, const json_t *sources, int64_t now)
{
    size_t i = 0;
    const json_t *source = NULL;
    json_array_foreach (sources, i, source) {
        const int64_t success = json_time(source, "last_success");
        const char *error = json_text(source, "error");
        if (i == 0)
            sheet_heading(sheet, "Google Cloud");
        sheet_fact(sheet, json_text(source, "title"),
                   *error    ? TONE_BAD
                   : success ? TONE_GOOD
                             : TONE_QUIET,
                   "%s %s%s",
                   *error    ? "✗"
                   : success ? "✓"
                             : "·",
                   success ? "last success " : "no success yet",
                   success ? clock_relative(LESSER(success, now), now).text : "");
        sheet_fact(sheet, "", TONE_BAD, "%s", error);
    }
}

bool sources_have_error(const json_t *sources)
{
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (*json_text(json_array_get(sources, i), "error"))
            return true;
    return false;
}

#define LOOK_INTERVAL (SECOND / 5)
/* Long enough for the portal to be restarted. */
#define SILENCE_TIMEOUT (2 * MINUTE)

static const struct option_spec option_instance = {"instance", .value = "[ZONE/]NAME",
                                                   .help = "adopt this VM of their project"};
static const struct option_spec option_no_wait = {"no-wait", .help = "start it, and do not watch"};

/* What has been printed so far on the command line, which cannot redraw its lines. */
struct printed {
    size_t steps;
    char *trouble;
};

static void printed_free(void *state)
{
    free(((struct printed *)state)->trouble);
    free(state);
}

static void send_wish(struct invocation *invocation, const char *rest, enum api_effect effect,
                      const char *reason,
                      void (*replied)(struct invocation *invocation, json_t *body))
{
    AUTO_FREE char *path = api_path("users", invocation_operand(invocation), rest);
    AUTO_JSON json_t *body = json_object();
    json_set_text(body, "project", invocation_option(invocation, &option_project));
    json_set_text(body, "instance", invocation_option(invocation, &option_instance));
    json_set_nonempty(body, "reason", reason);
    invocation_send(invocation, (struct api_request){path, body, .effect = effect}, replied);
}

static void show(struct invocation *invocation, json_t *run, const char *summary, bool partial)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe_provisioning(&sheet, run, api_now(invocation->api));
    invocation->reporter->result(invocation, &(struct outcome){.value = run,
                                                               .sheet = &sheet,
                                                               .title = "Provisioning",
                                                               .summary = summary,
                                                               .partial = partial});
}

static void tell(struct invocation *invocation, const json_t *run)
{
    struct printed *printed = invocation->state;
    const json_t *steps = json_object_get(run, "steps");
    for (const json_t *step; (step = json_array_get(steps, printed->steps)) &&
                             !text_equal(json_text(step, "status"), "planned");
         printed->steps++) {
        AUTO_FREE char *line = xasprintf("step %zu of %zu: %s", printed->steps + 1,
                                         json_array_size(steps), json_text(step, "action"));
        const char *note = json_text(json_array_get(steps, printed->steps - 1), "note");
        if (*note)
            invocation->reporter->progress(invocation, note);
        invocation->reporter->progress(invocation, line);
    }
    const char *trouble = json_text(run, "error");
    if (*trouble && !text_equal(trouble, printed->trouble) &&
        text_equal(json_text(run, "status"), "running")) {
        AUTO_FREE char *line = xasprintf("%s; trying again", trouble);
        invocation->reporter->progress(invocation, line);
    }
    string_set(&printed->trouble, trouble);
}

static void finish(struct invocation *invocation, json_t *run)
{
    const char *email = json_text(run, "email");
    const char *fix = json_text(run, "fix");
    const bool failed = text_equal(json_text(run, "status"), "failed");
    AUTO_FREE char *summary =
        xasprintf(text_equal(json_text(run, "status"), "done") ? "Provisioned %s."
                                                               : "Provisioning %s goes on.",
                  email);
    AUTO_ERROR struct error err = {0};
    if (!failed || invocation->reporter->owns_terminal)
        show(invocation, run, failed ? NULL : summary, false);
    error_set(&err, ERROR_FAILED, "the step %s failed: %s", json_text(run, "step"),
              json_text(run, "error"));
    error_set_next(&err, "%s%sThen run this again: what is done stays done.", fix,
                   *fix ? "\n" : "");
    invocation_finish(invocation, failed ? &err : NULL);
}

static void poll_again(struct invocation *invocation);

static void on_news(struct invocation *invocation, json_t *run)
{
    if (!run && clock_steady() - invocation->last_reply > SILENCE_TIMEOUT) {
        AUTO_ERROR struct error err = {0};
        error_set(&err, ERROR_OUTCOME_UNKNOWN, "the portal has stopped answering");
        error_set_next(&err, "It goes on with this once it is back. Run this again to watch.");
        invocation_finish(invocation, &err);
        return;
    }
    string_set(&invocation->summary, "Provisioning has started.");
    const bool watches = !invocation_option(invocation, &option_no_wait);
    const bool goes_on = !run || (watches && text_equal(json_text(run, "status"), "running"));
    if (run && goes_on && invocation->reporter->owns_terminal) {
        show(invocation, run, NULL, true);
        invocation->reporter->progress(invocation, "Provisioning goes on, even if you leave.");
    } else if (run && watches) {
        tell(invocation, run);
    }
    if (goes_on)
        invocation_later(invocation, LOOK_INTERVAL, poll_again);
    else
        finish(invocation, run);
}

static void poll_again(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("users", invocation_operand(invocation), "/provisioning");
    invocation_send(invocation, (struct api_request){.path = path}, on_news);
    invocation->may_fail = true;
}

static void start(struct invocation *invocation, const char *reason)
{
    invocation_new_state(invocation, sizeof(struct printed), printed_free);
    invocation->doing = xasprintf("Provisioning %s", invocation_operand(invocation));
    send_wish(invocation, "/provision", API_CHANGES_ONCE, reason, on_news);
}

static void on_plan(struct invocation *invocation, json_t *plan)
{
    if (invocation_option(invocation, &option_dry_run)) {
        AUTO_FREE char *summary =
            xasprintf("Dry run for %s. Nothing was changed.", json_text(plan, "email"));
        show(invocation, plan, summary, false);
        invocation_finish(invocation, NULL);
        return;
    }
    AUTO_FREE char *title = xasprintf("Provision %s?", json_text(plan, "email"));
    AUTO_SHEET struct sheet body = {0};
    describe_provisioning(&body, plan, api_now(invocation->api));
    invocation_confirm(invocation,
                       &(struct confirmation){title, "provision", TONE_ACCENT, &body, .reason = ""},
                       start);
}

static void run_users_provision(struct invocation *invocation)
{
    if (invocation_option(invocation, &option_dry_run) || invocation_asks(invocation))
        send_wish(invocation, "/provision-plan", API_READS, NULL, on_plan);
    else
        start(invocation, invocation_option(invocation, &option_reason));
}

static void on_sources(struct invocation *invocation, json_t *reply)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe_sources(&sheet, json_object_get(reply, "rows"), api_now(invocation->api));
    if (sheet.count == 0)
        sheet_text(&sheet, TONE_PLAIN, "This portal is not set up for Google Cloud.");
    invocation_succeed(
        invocation,
        &(struct outcome){&sources_resource, json_object_get(reply, "rows"), .sheet = &sheet});
}

static void run_google_status(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/google/sources"}, on_sources);
}

const struct command users_provision_command = {
    "users provision",
    "EMAIL",
    "give them a Google Cloud project and a VM",
    run_users_provision,
    TAKES_ONE,
    &users_resource,
    PERMIT_PROVISION,
    COMMAND_CHANGES | COMMAND_ASKS_BY_KEY,
    .options = OPTIONS(&option_dry_run, &option_project, &option_instance, &option_no_wait,
                       &option_reason)};

const struct command google_status_command = {"google status", "",
                                              "show each source's last success and error",
                                              run_google_status, .permit = PERMIT_READ_VMS};

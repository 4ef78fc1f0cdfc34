/* Provisioning a person, and how the work with Google stands. The portal does the provisioning, so
 * it goes on whether or not anyone watches. */
#include "tui/users/provision.h"

#include "base/clock.h"
#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/users/provision_details.h"

#include <stdlib.h>

#define LOOK_INTERVAL (SECOND / 5)
/* Long enough for the portal to be restarted. */
#define SILENCE_PATIENCE (2 * MINUTE)

const struct option_spec option_instance = {"instance", .value = "[ZONE/]NAME",
                                            .help = "adopt this VM of their project"};
const struct option_spec option_no_wait = {"no-wait", .help = "start it, and do not watch"};

/* What has been said, where lines cannot be drawn again. */
struct told {
    size_t steps;
    char *trouble;
};

static void told_free(void *state)
{
    free(((struct told *)state)->trouble);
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
    struct told *told = invocation->state;
    const json_t *steps = json_object_get(run, "steps");
    for (const json_t *step; (step = json_array_get(steps, told->steps)) &&
                             !text_equal(json_text(step, "status"), "planned");
         told->steps++) {
        AUTO_FREE char *line = xasprintf("step %zu of %zu: %s", told->steps + 1,
                                         json_array_size(steps), json_text(step, "action"));
        const char *note = json_text(json_array_get(steps, told->steps - 1), "note");
        if (*note)
            invocation->reporter->progress(invocation, note);
        invocation->reporter->progress(invocation, line);
    }
    const char *trouble = json_text(run, "error");
    if (*trouble && !text_equal(trouble, told->trouble) &&
        text_equal(json_text(run, "status"), "running")) {
        AUTO_FREE char *line = xasprintf("%s; trying again", trouble);
        invocation->reporter->progress(invocation, line);
    }
    string_set(&told->trouble, trouble);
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

static void look_again(struct invocation *invocation);

static void on_news(struct invocation *invocation, json_t *run)
{
    if (!run && clock_steady() - invocation->last_reply > SILENCE_PATIENCE) {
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
        invocation_later(invocation, LOOK_INTERVAL, look_again);
    else
        finish(invocation, run);
}

static void look_again(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("users", invocation_operand(invocation), "/provisioning");
    invocation_send(invocation, (struct api_request){.path = path}, on_news);
    invocation->may_fail = true;
}

static void start(struct invocation *invocation, const char *reason)
{
    invocation_keep(invocation, sizeof(struct told), told_free);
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

void run_users_provision(struct invocation *invocation)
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

void run_google_status(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/google/sources"}, on_sources);
}

/* One's own certificate: who it names, and renewing it. */
#include "api/auth/renewal.h"
#include "tui/staff/staff.h"

static void on_identity(struct invocation *invocation, json_t *me)
{
    AUTO_FREE char *roles = json_display(json_object_get(me, "roles"));
    AUTO_FREE char *teams = json_display(json_object_get(me, "teams"));
    AUTO_SHEET struct sheet sheet = {0};
    sheet_fact(&sheet, "Email", TONE_STRONG, "%s", json_text(me, "email"));
    sheet_fact(&sheet, "Roles", TONE_PLAIN, "%s", roles);
    sheet_fact(&sheet, "Teams", TONE_PLAIN, "%s", teams);
    sheet_fact(&sheet, "Holder", TONE_PLAIN, "%s %s", json_text(me, "kind"), json_text(me, "id"));
    describe_certificate(&sheet, me, api_now(invocation->api));
    sheet_fact(&sheet, "Portal", TONE_PLAIN, "%s", invocation->api->identity->portal);
    sheet_fact(&sheet, "", TONE_PLAIN, "%s", json_text(me, "portal_name"));
    invocation_succeed(invocation, &(struct outcome){.value = me, .sheet = &sheet});
}

static void ask_who(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/whoami"}, on_identity);
}

static void send_renewal(struct invocation *invocation,
                         void (*replied)(struct invocation *invocation, json_t *reply))
{
    AUTO_JSON json_t *body = json_object();
    invocation_send(invocation, (struct api_request){RENEWAL_PATH, .body = body}, replied);
}

/* A failure is for the renewer to report, which tries again. */
static void on_renewed_first(struct invocation *invocation, json_t *reply)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *said = reply ? renewal_keep(invocation->api, reply, &err) : NULL;
    if (said)
        invocation->reporter->progress(invocation, said);
    ask_who(invocation);
}

/* Other commands renew once they are done, but this one would show a date about to be replaced. */
static void run_whoami(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    if (invocation->read_only || !renewal_is_due(invocation->api) ||
        !renewal_check(invocation->api, &err)) {
        ask_who(invocation);
        return;
    }
    send_renewal(invocation, on_renewed_first);
    invocation->may_fail = true;
}

static void on_renewed(struct invocation *invocation, json_t *reply)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *said = renewal_keep(invocation->api, reply, &err);
    if (said)
        invocation_succeed(invocation, &(struct outcome){.value = reply, .summary = said});
    else
        invocation_finish(invocation, &err);
}

static void run_admins_renew(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    /* With no certificate at all, the portal's refusal says more. */
    if (!invocation->api->identity->cert || renewal_check(invocation->api, &err))
        send_renewal(invocation, on_renewed);
    else
        invocation_finish(invocation, &err);
}

const struct command whoami_command = {"whoami", "", "show who the portal takes you for",
                                       run_whoami, .operands = TAKES_NOTHING};

const struct command admins_renew_command = {"admins renew", "", "renew your own certificate now",
                                             run_admins_renew, .traits = COMMAND_CHANGES};

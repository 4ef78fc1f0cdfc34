/* Adding people, changing them and inviting them. */
#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/handlers.h"

const struct option_spec option_name = {"name", .value = "NAME", .help = "their full name"};
const struct option_spec option_team = {"team", .value = "TEAM", .help = "their team"};
const struct option_spec option_project = {"project", .value = "PROJECT",
                                           .help = "their Google Cloud project"};
const struct option_spec option_from = {"from", .value = "DATE",
                                        .help = "since when, for spend: 2026-03-15"};

static void on_added(struct invocation *invocation, json_t *user)
{
    const char *email = json_text(user, "email");
    AUTO_FREE char *summary = xasprintf("Added %s. Next: users invite %s", email, email);
    invocation_succeed(invocation, &(struct outcome){&users_resource, user, .summary = summary});
}

static json_t *given_fields(const struct invocation *invocation)
{
    json_t *body = json_object();
    json_set_text(body, "name", invocation_option(invocation, &option_name));
    json_set_text(body, "team", invocation_option(invocation, &option_team));
    json_set_text(body, "project", invocation_option(invocation, &option_project));
    json_set_text(body, "from", invocation_option(invocation, &option_from));
    return body;
}

void run_users_add(struct invocation *invocation)
{
    AUTO_JSON json_t *body = given_fields(invocation);
    json_set_text(body, "email", invocation_operand(invocation));
    invocation_send(invocation, (struct api_request){"/v1/users", body, .effect = API_CHANGES_ONCE},
                    on_added);
}

static void on_set(struct invocation *invocation, json_t *user)
{
    AUTO_FREE char *summary = xasprintf(
        json_flag(user, "changed") ? "Changed %s." : "%s is already so.", json_text(user, "email"));
    invocation_succeed(invocation, &(struct outcome){&users_resource, user, .summary = summary});
}

void run_users_set(struct invocation *invocation)
{
    AUTO_JSON json_t *body = given_fields(invocation);
    AUTO_FREE char *path = api_path("users", invocation_operand(invocation), "/set");
    if (json_object_size(body)) {
        invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                        on_set);
        return;
    }
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_USAGE, "users set was given nothing to set");
    error_set_next(&err, "Add --name, --team or --project.");
    invocation_finish(invocation, &err);
}

static char *enroll_command(const json_t *invite)
{
    static const char *const parts[][2] = {
        {"--portal", "portal"}, {"--fingerprint", "fingerprint"}, {"--invite", "code"}};
    struct buf command = {0};
    buf_add(&command, "sandbox-connect enroll");
    for (size_t i = 0; i < COUNT(parts); i++) {
        AUTO_FREE char *value = shell_quote(json_text(invite, parts[i][1]));
        buf_printf(&command, " %s %s", parts[i][0], value);
    }
    return buf_take(&command);
}

static void on_invited(struct invocation *invocation, json_t *invite)
{
    if (!*json_text(invite, "portal"))
        json_set_text(invite, "portal", invocation->api->identity->portal);
    AUTO_FREE char *command = enroll_command(invite);
    json_set_text(invite, "command", command);
    AUTO_FREE char *advice = xasprintf(
        "Send this to %s alone, to run on their laptop. It works once, and expires %s. "
        "With --invite -, it asks for the code, which then stays out of the shell's history.",
        json_text(invite, "email"),
        clock_relative(json_time(invite, "expires"), api_now(invocation->api)).text);
    invocation_succeed(invocation,
                       &(struct outcome){.value = invite, .text = command, .advice = advice});
}

void run_users_invite(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("users", invocation_operand(invocation), "/invite");
    AUTO_JSON json_t *body = json_object();
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES},
                    on_invited);
}

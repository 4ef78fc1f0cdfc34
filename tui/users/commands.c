/* Adding, changing, inviting, suspending, restoring and offboarding people. */
#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/devices/devices.h"
#include "tui/staff/staff.h"
#include "tui/users/users.h"
#include "tui/vms/vms.h"

const struct option_spec option_user = {"user", .value = "EMAIL", .help = "whose sandbox it is"};
static const struct option_spec option_name = {"name", .value = "NAME", .help = "their full name"};
const struct option_spec option_team = {"team", .value = "TEAM", .help = "their team"};
const struct option_spec option_project = {"project", .value = "PROJECT",
                                           .help = "their Google Cloud project"};
static const struct option_spec option_from = {"from", .value = "DATE",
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

static void run_users_add(struct invocation *invocation)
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

static void run_users_set(struct invocation *invocation)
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

static void run_users_invite(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("users", invocation_operand(invocation), "/invite");
    AUTO_JSON json_t *body = json_object();
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES},
                    on_invited);
}

static void describe_each(struct sheet *sheet, const char *title, const json_t *rows,
                          describe_fn *describe, int64_t now)
{
    if (json_array_size(rows))
        sheet_heading(sheet, title);
    for (size_t i = 0; i < json_array_size(rows); i++)
        describe(sheet, json_array_get(rows, i), now);
}

static void describe_one(struct sheet *sheet, const json_t *user, const json_t *found, int64_t now)
{
    describe_user_in_a_line(sheet, user, now);
    describe_each(sheet, "Laptops", json_object_get(found, "devices"), describe_device_in_a_line,
                  now);
    describe_each(sheet, "VMs", json_object_get(found, "vms"), describe_vm_in_a_line, now);
    describe_each(sheet, "Staff certificates", json_object_get(found, "admins"),
                  describe_admin_in_a_line, now);
}

static bool is_over(const json_t *user)
{
    const json_t *devices = json_object_get(user, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (!receipt_of_change.is_over(json_array_get(devices, i)))
            return false;
    return true;
}

static void report_staff(const json_t *user, int64_t now, struct outcome *outcome,
                         struct sheet *sheet)
{
    json_t *added = json_object_get(user, "has_added");
    describe_each(sheet, "Their staff certificates", json_object_get(user, "admins"),
                  describe_admin_in_a_line, now);
    if (json_flag(user, "more_admins"))
        sheet_text(sheet, TONE_QUIET, "These are the latest. 'admins list %s' shows all of them.",
                   json_text(user, "email"));
    outcome->sheet = sheet->count ? sheet : NULL;
    if (json_array_size(added) == 0)
        return;
    sheet_heading(sheet, "Staff whom they added, who keep their access");
    for (size_t i = 0; i < json_array_size(added); i++) {
        AUTO_FREE char *roles = json_display(json_object_get(json_array_get(added, i), "roles"));
        sheet_fact(sheet, json_text(json_array_get(added, i), "email"), TONE_WARN, "%s", roles);
    }
    AUTO_FREE char *command = command_to_revoke(added);
    sheet_text(sheet, TONE_PLAIN, "To revoke them too: %s", command);
    if (!outcome->offers)
        outcome->offers = json_pack("{s[]}", "admins revoke");
    json_array_extend(json_object_get(outcome->offers, "admins revoke"), added);
}

static void report(const json_t *users, int64_t now, bool final, struct outcome *outcome,
                   struct sheet *sheet, struct error *err)
{
    AUTO_JSON json_t *devices = json_array();
    for (size_t i = 0; i < json_array_size(users); i++)
        json_array_extend(devices, json_object_get(json_array_get(users, i), "devices"));
    receipt_of_change.report(devices, now, final, outcome, sheet, err);
    for (size_t i = 0; i < json_array_size(users); i++)
        report_staff(json_array_get(users, i), now, outcome, sheet);
}

static const struct status_poll receipts = {"/v1/users/receipts", "ids", INT64_MAX, is_over,
                                            .report = report};

#define USER_CHANGE                                                                                \
    .noun = "user", .name_field = "email", .default_reason = "", .describe_one = describe_one,     \
    .describe_in_a_line = describe_user_in_a_line

static const struct change user_suspending = {
    USER_CHANGE,
    .verb = "suspend",
    .title = "Suspend",
    .doing = "Suspending",
    .done = "Suspended",
    .unchanged = "Already blocked:",
    .tone = TONE_WARN,
    .effect = "Their laptops are held and their SSH sessions ended, and they cannot enroll, until "
              "they are restored. Their staff certificates are revoked for good.",
    .poll = &receipts,
    .passed_switch = &option_compromised,
};

static const struct change user_offboarding = {
    USER_CHANGE,
    .verb = "offboard",
    .title = "Offboard",
    .doing = "Offboarding",
    .done = "Offboarded",
    .unchanged = "Already offboarded:",
    .tone = TONE_BAD,
    .effect =
        "Their laptops and staff certificates are revoked for good, their VMs are stopped, and "
        "they cannot enroll. Their records, events and files stay.",
    .poll = &receipts,
    .passed_switch = &option_compromised,
};

static const struct change user_restoring = {
    USER_CHANGE,
    .verb = "restore",
    .title = "Restore",
    .doing = "Restoring",
    .done = "Restored",
    .unchanged = "Was not blocked:",
    .tone = TONE_ACCENT,
    .effect =
        "The laptops that the suspension held work again at once. Any other hold stays, and so "
        "does whatever was revoked.",
};

const struct command *const user_commands[] = {
    COMMAND("users list", "[FILTER]", "list people", LIST_OF(users_resource)),
    COMMAND("users show", "EMAIL", "show a person", run_show, TAKES_ONE,
            .resource = &users_resource),
    &users_diagnose_command,
    COMMAND("users add", "EMAIL", "add a person", run_users_add, TAKES_ONE, NULL, PERMIT_ADD_USER,
            COMMAND_CHANGES, .options = OPTIONS(&option_name, &option_team, &option_project)),
    COMMAND("users set", "EMAIL", "change their name, team or project", run_users_set, TAKES_ONE,
            &users_resource, PERMIT_CHANGE_USER, COMMAND_CHANGES,
            .options = OPTIONS(&option_name, &option_team, &option_project, &option_from)),
    &users_import_command,
    COMMAND("users suspend", "EMAIL...", "hold all their access, until they are restored",
            run_change, TAKES_MANY, &users_resource, PERMIT_SUSPEND, COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes, &option_compromised), .change = &user_suspending),
    COMMAND("users restore", "EMAIL...", "lift a suspension", run_change, TAKES_MANY,
            &users_resource, PERMIT_SUSPEND, COMMAND_CHANGES, OPTIONS(&option_reason, &option_yes),
            .change = &user_restoring),
    COMMAND("users offboard", "EMAIL...", "end all their access, and keep their history",
            run_change, TAKES_MANY, &users_resource, PERMIT_OFFBOARD,
            COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes, &option_compromised), .change = &user_offboarding),
    &users_provision_command,
    COMMAND("users invite", "EMAIL", "print the command that enrolls their laptop",
            run_users_invite, TAKES_ONE, &users_resource, PERMIT_INVITE, .traits = COMMAND_CHANGES),
    NULL,
};

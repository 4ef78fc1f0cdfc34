#include "tui/command/table.h"

#include "api/model/spend.h"
#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/devices/receipt.h"
#include "tui/spend/commands.h"
#include "tui/staff/authorities.h"
#include "tui/staff/recovery_key.h"
#include "tui/users/provision.h"

#include <stdlib.h>
#include <string.h>

#define LIST(of)                                                                                   \
    run_list, TAKES_FILTER, &(of), .traits = COMMAND_OPENS_LIST,                                   \
                                   .options = OPTIONS(&option_sort, &option_limit, &option_file)
#define SHOW(of) run_show_named, TAKES_ONE, .resource = &(of)
#define CHANGE(of, permit, traits, how)                                                            \
    run_change, TAKES_MANY, &(of), (permit), (traits), OPTIONS(&option_reason, &option_yes),       \
        .change = &(how)
#define BLOCK(of, permit, how, ...)                                                                \
    run_change, TAKES_MANY, &(of), (permit), ASKS,                                                 \
        OPTIONS(&option_reason, &option_yes, __VA_ARGS__), .change = &(how)
#define SET(operands, permit, ...)                                                                 \
    run_vms_set, (operands), &vms_resource, (permit), COMMAND_CHANGES,                             \
        .options = OPTIONS(__VA_ARGS__)
#define CHANGES COMMAND_CHANGES
#define ASKS (COMMAND_CHANGES | COMMAND_ASKS)

const struct command commands[] = {
    {"demo", "", "open the console on a throw-away portal", run_demo, .traits = COMMAND_LOCAL,
     .options = OPTIONS(&option_role, &option_devices, &option_events, &option_fetch_sshd)},
    {"whoami", "", "show who the portal takes you for", run_whoami, .operands = TAKES_NOTHING},
    {"overview", "", "show what needs attention", run_overview, TAKES_NOTHING, &concerns_resource,
     .traits = COMMAND_OPENS_LIST},
    {"search", "TEXT", "find people, laptops, VMs, addresses and references", run_search,
     TAKES_FILTER, &matches_resource, .traits = COMMAND_OPENS_LIST},
    {"login", "", "sign in to collect a role that you were granted", run_login,
     .traits = COMMAND_LOCAL | CHANGES,
     .options = OPTIONS(&option_fingerprint, &option_no_browser)},
    {"doctor", "", "check your set-up, and name the fix", run_doctor, .traits = COMMAND_LOCAL},
    {"context add", "NAME", "save --portal, --ca, --cert and --key by name", run_context_add,
     TAKES_ONE, .traits = COMMAND_LOCAL},
    {"context use", "NAME", "use that context from now on", run_context_use, TAKES_ONE,
     .traits = COMMAND_LOCAL},
    {"context list", "", "list the contexts", run_context_list, .traits = COMMAND_LOCAL},

    {"devices list", "[FILTER]", "list laptops", LIST(devices_resource)},
    {"devices show", "DEVICE", "show a laptop, named by id, name or serial",
     SHOW(devices_resource)},
    {"devices revoke", "DEVICE...", "block laptops for good, and cut their sessions",
     BLOCK(devices_resource, PERMIT_REVOKE, device_revoking, &option_owner, &option_alone)},
    {"devices hold", "DEVICE...", "the same, until they are released",
     BLOCK(devices_resource, PERMIT_HOLD, device_holding, &option_owner, &option_alone)},
    {"devices release", "DEVICE...", "lift a hold",
     CHANGE(devices_resource, PERMIT_HOLD, CHANGES, device_releasing)},
    {"devices receipt", "DEVICE...", "show what each VM did about a revoke or hold",
     run_devices_receipt, TAKES_MANY, .resource = &devices_resource},
    {"devices timeline", "DEVICE --since TIME", "show all that a laptop has done since then",
     run_devices_timeline, TAKES_ONE, &devices_resource, PERMIT_READ_AUDIT,
     .options = OPTIONS(&option_since, &option_markdown, &option_owner)},

    {"sessions list", "[FILTER]", "list SSH sessions, newest first", LIST(sessions_resource)},
    {"sessions show", "SESSION", "show a session", SHOW(sessions_resource)},
    {"sessions end", "SESSION...", "end sessions and what they started",
     CHANGE(sessions_resource, PERMIT_END_SESSION, ASKS, session_ending)},

    {"vms list", "[FILTER]", "list sandbox VMs", LIST(vms_resource)},
    {"vms show", "VM", "show a VM, named by id or name", SHOW(vms_resource)},
    {"vms add", "NAME --user EMAIL --address HOST:PORT", "print the command that joins its agent",
     run_vms_add, TAKES_ONE, NULL, PERMIT_ADD_VM, CHANGES,
     .options = OPTIONS(&option_user, &option_address, &option_ephemeral)},
    {"vms start", "VM...", "let their owners connect again",
     CHANGE(vms_resource, PERMIT_START_VM, CHANGES, vm_starting)},
    {"vms stop", "VM...", "end all that runs in them; files are kept",
     CHANGE(vms_resource, PERMIT_STOP_VM, ASKS, vm_stopping)},
    {"vms revoke", "VM...", "refuse their agents for good",
     CHANGE(vms_resource, PERMIT_REVOKE, ASKS, vm_revoking)},
    {"vms discard", "VM...", "delete the ephemeral homes that were set aside",
     CHANGE(vms_resource, PERMIT_STOP_VM, ASKS, vm_discarding)},
    {"vms egress", "VM none|model|packages|named|open [HOST[:PORT]...]", "set what it may reach",
     SET(TAKES_MANY, PERMIT_SET_EGRESS, &option_reason)},
    {"vms allow", "VM HOST[:PORT]...", "add named hosts, at the level named or above",
     SET(TAKES_MANY, PERMIT_SET_EGRESS, &option_reason)},
    {"vms limit", "VM", "limit its memory, disk, CPU, processes or idle time",
     SET(TAKES_ONE, PERMIT_SHAPE_VM, &option_memory, &option_disk, &option_cpus, &option_processes,
         &option_idle)},
    {"vms connect", "VM PATH", "share a folder of its host into a container",
     SET(TAKES_MANY, PERMIT_SHAPE_VM, &option_writable, &option_as)},
    {"vms disconnect", "VM PATH", "take a folder out, and end its programs",
     SET(TAKES_MANY, PERMIT_SHAPE_VM, &option_reason)},
    {"hosts list", "[FILTER]", "list the hosts that sandboxes reached or were refused",
     LIST(hosts_resource)},

    {"users list", "[FILTER]", "list people", LIST(users_resource)},
    {"users show", "EMAIL", "show a person", run_show, TAKES_ONE, .resource = &users_resource},
    {"users diagnose", "EMAIL", "find out why they cannot connect", run_users_diagnose, TAKES_ONE,
     &users_resource, PERMIT_READ_DEVICES, .options = OPTIONS(&option_device)},
    {"users add", "EMAIL", "add a person", run_users_add, TAKES_ONE, NULL, PERMIT_ADD_USER, CHANGES,
     .options = OPTIONS(&option_name, &option_team, &option_project)},
    {"users set", "EMAIL", "change their name, team or project", run_users_set, TAKES_ONE,
     &users_resource, PERMIT_CHANGE_USER, CHANGES,
     .options = OPTIONS(&option_name, &option_team, &option_project, &option_from)},
    {"users import", "FILE", "add and change people from a directory's CSV", run_users_import,
     TAKES_ONE, NULL, PERMIT_IMPORT_USERS, ASKS,
     OPTIONS(&option_dry_run, &option_suspend_missing, &option_suspend_up_to, &option_reason,
             &option_yes),
     .asks_with = &option_suspend_missing},
    {"users suspend", "EMAIL...", "hold all their access, until they are restored",
     BLOCK(users_resource, PERMIT_SUSPEND, user_suspending, &option_compromised)},
    {"users restore", "EMAIL...", "lift a suspension",
     CHANGE(users_resource, PERMIT_SUSPEND, CHANGES, user_restoring)},
    {"users offboard", "EMAIL...", "end all their access, and keep their history",
     BLOCK(users_resource, PERMIT_OFFBOARD, user_offboarding, &option_compromised)},
    {"users provision", "EMAIL", "give them a Google Cloud project and a VM", run_users_provision,
     TAKES_ONE, &users_resource, PERMIT_PROVISION, CHANGES | COMMAND_ASKS_BY_KEY,
     .options = OPTIONS(&option_dry_run, &option_project, &option_instance, &option_no_wait,
                        &option_reason)},
    {"users invite", "EMAIL", "print the command that enrolls their laptop", run_users_invite,
     TAKES_ONE, &users_resource, PERMIT_INVITE, .traits = CHANGES},

    {"enrollments list", "[FILTER]", "list attempts to enroll, newest first",
     LIST(enrollments_resource)},
    {"enrollments show", "REFERENCE", "show how far an attempt came, and why it ended", run_show,
     TAKES_ONE, .resource = &enrollments_resource},
    {"enrollments approve", "REFERENCE", "let a sign-in enroll after a revoke or hold",
     run_enrollments_approve, TAKES_ONE, &enrollments_resource, PERMIT_APPROVE, .traits = CHANGES},

    {"admins list", "[FILTER]", "list staff certificates", LIST(admins_resource)},
    {"admins request", "[--key FILE] [--csr FILE]", "make a key, and print a request to be signed",
     run_admins_request, .traits = COMMAND_LOCAL, .options = OPTIONS(&option_csr)},
    {"admins add", "EMAIL --role ROLE [--csr FILE | --card FILE]",
     "grant a role, sign a request, or map a card", run_admins_add, TAKES_ONE, NULL,
     PERMIT_ADD_ADMIN, CHANGES,
     .options = OPTIONS(&option_role, &option_team, &option_csr, &option_card),
     .repeatable = OPTIONS(&option_role, &option_team)},
    {"admins renew", "", "renew your own certificate now", run_admins_renew, .traits = CHANGES},
    {"admins revoke", "ADMIN...", "refuse staff certificates, named by id or email",
     run_admins_revoke, TAKES_MANY, &admins_resource, PERMIT_REVOKE, ASKS,
     OPTIONS(&option_reason, &option_yes, &option_compromised, &option_with_added),
     .change = &admin_revoking},

    {"authorities list", "", "show the portal's authorities, and any rotation",
     run_authorities_list, .resource = &authorities_resource},
    {"authorities request", "", "print a request for your organisation to sign",
     run_authorities_request, .permit = PERMIT_ROTATE, .traits = CHANGES},
    {"authorities rotate", "[--chain FILE]", "add new authorities beside the old",
     run_authorities_rotate, .permit = PERMIT_ROTATE, .traits = CHANGES,
     .options = OPTIONS(&option_signed_chain, &option_own_root)},
    {"authorities retire", "", "stop trusting the old ones", run_authorities_retire,
     .permit = PERMIT_ROTATE, .traits = ASKS, .options = OPTIONS(&option_reason, &option_yes)},
    {"stragglers list", "[FILTER]", "list who is not yet on the new authorities",
     LIST(stragglers_resource)},
    {"recovery-key prove", "FILE", "prove that you hold the key to the backups",
     run_recovery_key_prove, TAKES_ONE, .permit = PERMIT_PROVE_RECOVERY_KEY, .traits = CHANGES},

    {"spend report", "[--month YYYY-MM] [--by WHAT]", "show who spends what", run_spend_report,
     .resource = &spend_resources[BY_USER],
     .options = OPTIONS(&option_month, &option_by, &option_user, &option_team, &option_project,
                        &option_model, &option_outside, &option_match, &option_sort, &option_file)},
    {"spend alerts", "", "list budgets near their end, odd days and wrong locations",
     run_spend_alerts, .resource = &spend_alerts_resource, .options = OPTIONS(&option_month)},
    {"spend budget", "AMOUNT|none --user EMAIL|--team TEAM", "set or remove a monthly budget",
     run_spend_budget, TAKES_ONE, NULL, PERMIT_SET_BUDGET, CHANGES,
     .options =
         OPTIONS(&option_user, &option_team, &option_currency, &option_month, &option_block)},
    {"spend budgets", "", "list budgets, and how much of each is used", run_spend_budgets,
     .resource = &budgets_resource, .options = OPTIONS(&option_month, &option_user, &option_team)},
    {"spend import", "FILE...", "read Google Cloud or FOCUS bills; - is standard input",
     run_spend_import, TAKES_MANY, NULL, PERMIT_IMPORT_SPEND, CHANGES,
     .options =
         OPTIONS(&option_dry_run, &option_month, &option_currency, &option_decimal, &option_dates)},
    {"spend imports", "", "list imports, newest first", run_spend_imports,
     .resource = &spend_imports_resource},
    {"spend undo", "IMPORT", "take an import back", run_spend_undo, TAKES_ONE, NULL,
     PERMIT_IMPORT_SPEND, ASKS, .options = OPTIONS(&option_reason, &option_yes)},

    {"audit list", "[FILTER]", "list audit events, oldest first", LIST(events_resource)},
    {"audit tail", "[FILTER]", "print audit events as they happen", run_audit_tail, TAKES_FILTER,
     &events_resource, .traits = COMMAND_OPENS_LIST, .options = OPTIONS(&option_after)},
    {"audit verify", "[FILE...]", "check that no event was edited, removed or cut off",
     run_audit_verify, TAKES_ANY, .permit = PERMIT_VERIFY_AUDIT,
     .options = OPTIONS(&option_checkpoint, &option_forget, &option_thorough)},
    {"audit export", "[FILTER]", "write events as JSON Lines or CSV", run_audit_export,
     TAKES_FILTER, &events_resource, PERMIT_VERIFY_AUDIT,
     .options = OPTIONS(&option_since, &option_until, &option_file)},
    {"audit import", "FILE", "add model calls from Cloud Logging's entries", run_audit_import,
     TAKES_ONE, NULL, PERMIT_IMPORT_CALLS, .traits = CHANGES},
    {"audit check", "FILE", "verify an export, without the portal", run_audit_check, TAKES_ONE,
     .traits = COMMAND_LOCAL},

    {"google status", "", "show each source's last success and error", run_google_status,
     .permit = PERMIT_READ_VMS},

    {"completion", "bash|zsh", "print the script that completes commands", run_completion,
     TAKES_ONE, .traits = COMMAND_LOCAL, .options = OPTIONS(&option_line)},
};

const size_t command_count = COUNT(commands);

const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (text_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

void commands_add_options(struct option_set *set)
{
    for (size_t i = 0; i < command_count; i++)
        option_set_add(set, commands[i].options);
}

const struct command *command_find(const struct strlist *words, size_t *length)
{
    AUTO_BUF struct buf name = {0};
    for (*length = 1; *length <= LESSER(words->count, 2); ++*length) {
        buf_join(&name, " ", words->items[*length - 1]);
        const struct command *command = command_named(buf_text(&name));
        if (command)
            return command;
    }
    return NULL;
}

/* For a verb without its noun, or a noun cut short: "revoke X", "device list". */
static void suggest(const struct strlist *words, struct error *err)
{
    AUTO_BUF struct buf near = {0};
    for (const struct command *command = commands; command < commands + command_count; command++) {
        const char *space = strchr(command->name, ' ');
        const char *verb = space ? space + 1 : "";
        if (*words->items[0] && (text_equal(verb, words->items[0]) ||
                                 (text_starts_with(command->name, words->items[0]) &&
                                  text_equal(verb, words->items[1]))))
            buf_join(&near, ", or ", command->name);
    }
    if (near.length)
        error_set_next(err, "Did you mean %s?", buf_text(&near));
}

static void refuse_unknown(const struct strlist *words, struct error *err)
{
    AUTO_FREE char *noun = xasprintf("%s ", words->items[0]);
    AUTO_BUF struct buf verbs = {0};
    for (size_t i = 0; i < command_count; i++)
        if (text_starts_with(commands[i].name, noun))
            buf_join(&verbs, ", ", commands[i].name + strlen(noun));
    if (verbs.length == 0) {
        error_set(err, ERROR_USAGE, "unknown command \"%s\"", words->items[0]);
        suggest(words, err);
        return;
    }
    if (words->count > 1)
        error_set(err, ERROR_USAGE, "unknown command \"%s%s\"", noun, words->items[1]);
    else
        error_set(err, ERROR_USAGE, "%sneeds a verb", noun);
    error_set_next(err, "After %scomes one of: %s.", noun, buf_text(&verbs));
}

const struct command *command_take(struct strlist *words, struct error *err)
{
    size_t length = 0;
    const struct command *command = command_find(words, &length);
    if (!command) {
        refuse_unknown(words, err);
        return NULL;
    }
    AUTO_STRLIST struct strlist all = *words;
    *words = (struct strlist){0};
    for (size_t i = length; i < all.count; i++)
        strlist_add(words, all.items[i]);
    return command;
}

/* Adding, starting, stopping and revoking VMs. */
#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/change.h"
#include "tui/command/rows.h"
#include "tui/users/users.h"
#include "tui/vms/vms.h"

static const struct option_spec option_address = {"address", .value = "HOST:PORT",
                                                  .help = "where laptops reach its agent"};

static const struct option_spec option_ephemeral = {"ephemeral",
                                                    .help = "wipe its files at each ordinary stop"};

static void on_added(struct invocation *invocation, json_t *vm)
{
    if (!*json_text(vm, "portal"))
        json_set_text(vm, "portal", invocation->api->identity->portal);
    AUTO_FREE char *portal = shell_quote(json_text(vm, "portal"));
    AUTO_FREE char *token = shell_quote(json_text(vm, "token"));
    AUTO_FREE char *command = xasprintf(
        "sandbox-agent join --dir /var/lib/sandbox-agent/%s --portal %s --ca ca.pem --token %s",
        json_text(vm, "name"), portal, token);
    AUTO_FREE char *advice = xasprintf(
        "Added %s. Copy the authority (your --ca file) to it as ca.pem, and run this there. The "
        "token works once, and expires %s. With --token -, it asks for the token, which then stays "
        "out of the process list.",
        json_text(vm, "name"),
        clock_relative(json_time(vm, "token_expires"), api_now(invocation->api)).text);
    invocation_succeed(invocation,
                       &(struct outcome){.value = vm, .text = command, .advice = advice});
}

static void run_vms_add(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    const char *user = arguments_require(&invocation->arguments, &option_user, &err);
    const char *address =
        user ? arguments_require(&invocation->arguments, &option_address, &err) : NULL;
    if (!address) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_JSON json_t *body = json_object();
    json_set_text(body, "name", invocation_operand(invocation));
    json_set_text(body, "user", user);
    json_set_text(body, "address", address);
    if (invocation_option(invocation, &option_ephemeral))
        json_object_set_new(body, "ephemeral", json_true());
    invocation_send(invocation, (struct api_request){"/v1/vms", body, .effect = API_CHANGES},
                    on_added);
}

static bool is_over(const json_t *vm)
{
    return !*json_text(vm, "difference") || !text_equal(json_text(vm, "status"), "active");
}

/* The wanted state is stored whatever the agent does, so a VM that lags is reported, but is no
 * failure. */
static void report(const json_t *vms, int64_t now, UNUSED bool final, struct outcome *outcome,
                   struct sheet *sheet, UNUSED struct error *err)
{
    for (size_t i = 0; i < json_array_size(vms); i++)
        describe_vm_in_a_line(sheet, json_array_get(vms, i), now);
    outcome->sheet = sheet;
    outcome->brief = true;
}

static const struct status_poll reaching_state = {"/v1/vms/resolve", "names", 3 * SECOND, is_over,
                                                  .report = report};

static void describe_one(struct sheet *sheet, const json_t *row, UNUSED const json_t *found,
                         int64_t now)
{
    describe_vm_briefly(sheet, row, now);
}

#define VM_CHANGE                                                                                  \
    .noun = "VM", .name_field = "name", .default_reason = "", .describe_one = describe_one,        \
    .describe_in_a_line = describe_vm_in_a_line

static const struct change vm_starting = {
    VM_CHANGE,
    .verb = "start",
    .title = "Start",
    .doing = "Starting",
    .done = "Asked to start",
    .unchanged = "Already wanted running:",
    .tone = TONE_ACCENT,
    .effect = "Its owner can connect again.",
    .poll = &reaching_state,
};

static const struct change vm_stopping = {
    VM_CHANGE,
    .verb = "stop",
    .title = "Stop",
    .doing = "Stopping",
    .done = "Asked to stop",
    .unchanged = "Already wanted stopped:",
    .tone = TONE_WARN,
    .effect =
        "Every session and program in the sandbox is ended, whichever laptop started it. "
        "Files are kept; an ephemeral home is set aside. Nobody can connect until security or "
        "an admin starts it again.",
    .poll = &reaching_state,
};

static const struct change vm_revoking = {
    VM_CHANGE,
    .verb = "revoke",
    .title = "Revoke",
    .doing = "Revoking",
    .done = "Revoked",
    .unchanged = "Already revoked:",
    .tone = TONE_BAD,
    .effect = "The portal refuses this VM's agent for good, and gives no laptop a certificate for "
              "it. The agent ends everything there when it hears of this, and reports that once.",
};

static bool has_discarded(const json_t *vm)
{
    size_t i = 0;
    const json_t *home = NULL;
    json_array_foreach (json_object_get(vm, "set_aside"), i, home)
        if (json_flag(home, "discard"))
            return false;
    return true;
}

static void describe_homes(struct sheet *sheet, const json_t *row, UNUSED const json_t *found,
                           int64_t now)
{
    describe_vm_in_a_line(sheet, row, now);
    describe_set_aside(sheet, row, now);
}

static void report_discarding(const json_t *vms, int64_t now, UNUSED bool final,
                              struct outcome *outcome, struct sheet *sheet,
                              UNUSED struct error *err)
{
    for (size_t i = 0; i < json_array_size(vms); i++)
        describe_homes(sheet, json_array_get(vms, i), NULL, now);
    outcome->sheet = sheet;
    outcome->brief = true;
}

static const struct status_poll discarding = {"/v1/vms/resolve", "names", 3 * SECOND, has_discarded,
                                              .report = report_discarding};

static const struct change vm_discarding = {
    .noun = "VM",
    .name_field = "name",
    .default_reason = "",
    .describe_one = describe_homes,
    .describe_in_a_line = describe_vm_in_a_line,
    .verb = "discard",
    .title = "Discard the set-aside homes of",
    .doing = "Discarding the set-aside homes of",
    .done = "Asked to discard the set-aside homes of",
    .unchanged = "No home is left to discard on",
    .tone = TONE_BAD,
    .effect = "The files are deleted from the host for good. The home that is in use stays.",
    .poll = &discarding,
};

const struct command *const vm_commands[] = {
    COMMAND("vms list", "[FILTER]", "list sandbox VMs", LIST_OF(vms_resource)),
    COMMAND("vms show", "VM", "show a VM, named by id or name", run_show_named, TAKES_ONE,
            .resource = &vms_resource),
    COMMAND("vms add", "NAME --user EMAIL --address HOST:PORT",
            "print the command that joins its agent", run_vms_add, TAKES_ONE, NULL, PERMIT_ADD_VM,
            COMMAND_CHANGES, .options = OPTIONS(&option_user, &option_address, &option_ephemeral)),
    COMMAND("vms start", "VM...", "let their owners connect again", run_change, TAKES_MANY,
            &vms_resource, PERMIT_START_VM, COMMAND_CHANGES, OPTIONS(&option_reason, &option_yes),
            .change = &vm_starting),
    COMMAND("vms stop", "VM...", "end all that runs in them; files are kept", run_change,
            TAKES_MANY, &vms_resource, PERMIT_STOP_VM, COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes), .change = &vm_stopping),
    COMMAND("vms revoke", "VM...", "refuse their agents for good", run_change, TAKES_MANY,
            &vms_resource, PERMIT_REVOKE, COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes), .change = &vm_revoking),
    COMMAND("vms discard", "VM...", "delete the ephemeral homes that were set aside", run_change,
            TAKES_MANY, &vms_resource, PERMIT_STOP_VM, COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes), .change = &vm_discarding),
    NULL,
};

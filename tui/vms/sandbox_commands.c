/* Setting a sandbox's egress, limits and folders. The first operand names the VM. */
#include "api/model/egress.h"
#include "api/model/folder.h"
#include "api/model/limits.h"
#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/change.h"
#include "tui/command/rows.h"
#include "tui/vms/vms.h"

#include <stdlib.h>
#include <string.h>

static const struct option_spec option_memory = {"memory", .value = "MB",
                                                 .help = "its memory, in MB"};
static const struct option_spec option_disk = {"disk", .value = "MB",
                                               .help = "its disk space, in MB"};
static const struct option_spec option_cpus = {"cpus", .value = "N",
                                               .help = "cores' worth of time"};
static const struct option_spec option_processes = {"processes", .value = "N",
                                                    .help = "processes and threads"};
static const struct option_spec option_idle = {
    "idle", .value = "SPAN", .help = "stop it when idle for that long, such as 2h"};
static const struct option_spec option_writable = {"writable", .help = "let the sandbox change it"};
static const struct option_spec option_as = {"as", .value = "NAME",
                                             .help = "its name under /mnt, if not its own"};

/* Fills in the request from the operands after the VM. */
typedef bool body_maker(const struct invocation *invocation, json_t *body, struct error *err);

static bool expect_operands(const struct invocation *invocation, size_t least, size_t most,
                            struct error *err)
{
    const struct command *command = invocation->command;
    const size_t count = invocation->arguments.words.count;
    if (count >= least && count <= most)
        return true;
    error_set(err, ERROR_USAGE, "%s was given too %s arguments", command->name,
              count < least ? "few" : "many");
    return advise(err, "Usage: %s %s", command->name, command->usage);
}

static void add_hosts(const struct invocation *invocation, size_t first, json_t *body)
{
    const struct strlist *words = &invocation->arguments.words;
    AUTO_STRLIST struct strlist hosts = {0};
    for (size_t i = first; i < words->count; i++)
        strlist_split(&hosts, words->items[i], ", ");
    json_object_set_new(body, "hosts", json_from_texts(&hosts));
}

static bool make_egress(const struct invocation *invocation, json_t *body, struct error *err)
{
    if (!expect_operands(invocation, 2, SIZE_MAX, err))
        return false;
    const char *level = invocation->arguments.words.items[1];
    if (!text_equal(level, egress_level_names[egress_level_named(level)]) &&
        !text_equal(level, "default")) {
        error_set(err, ERROR_USAGE, "\"%s\" is not a level of egress", level);
        return advise(err, "The levels are none, model, packages, named and open; default is the "
                           "organisation's.");
    }
    json_set_text(body, "egress", level);
    add_hosts(invocation, 2, body);
    return true;
}

static bool make_allow(const struct invocation *invocation, json_t *body, struct error *err)
{
    add_hosts(invocation, 1, body);
    return expect_operands(invocation, 2, SIZE_MAX, err);
}

static json_t *read_limit(enum limit limit, const char *text)
{
    int64_t amount = 0;
    if (text_equal(text, "default"))
        return json_string(text);
    if (limit == LIMIT_IDLE && !text_equal(text, "0"))
        return clock_parse_span(text, &amount) ? json_integer(amount / SECOND) : NULL;
    return text_to_number(text, &amount) ? json_integer(amount) : NULL;
}

static bool make_limit(const struct invocation *invocation, json_t *body, struct error *err)
{
    static const struct option_spec *const options[LIMIT_COUNT] = {[LIMIT_MEMORY] = &option_memory,
                                                                   [LIMIT_DISK] = &option_disk,
                                                                   [LIMIT_CPUS] = &option_cpus,
                                                                   [LIMIT_PROCESSES] =
                                                                       &option_processes,
                                                                   [LIMIT_IDLE] = &option_idle};
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const char *text = invocation_option(invocation, options[limit]);
        if (text && json_object_set_new(body, limit_kinds[limit].name, read_limit(limit, text))) {
            error_set(err, ERROR_USAGE, "--%s cannot be \"%s\"", options[limit]->name, text);
            return advise(err, "Give %s, 0 for no limit, or default for the organisation's.",
                          limit == LIMIT_IDLE ? "a span such as 90m" : "a whole number");
        }
    }
    if (json_object_size(body) > 0)
        return true;
    error_set(err, ERROR_USAGE, "no limit was given");
    return advise(err, "Give --memory, --disk, --cpus, --processes or --idle.");
}

static bool make_folder(const struct invocation *invocation, json_t *body, struct error *err)
{
    if (!expect_operands(invocation, 2, 2, err))
        return false;

    /* A shell completes a folder's name with a slash. */
    AUTO_FREE char *path = xstrdup(invocation->arguments.words.items[1]);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    json_set_text(body, "path", path);
    json_set_text(body, "name", invocation_option(invocation, &option_as));
    if (invocation_option(invocation, &option_writable))
        json_object_set_new(body, "writable", json_true());
    return true;
}

static bool is_applied(const json_t *vm)
{
    return text_equal(json_text(vm, "policy"), "applied") ||
           text_equal(json_text(vm, "actual"), "unknown");
}

/* The sheet has the setting that was changed, and no other, so that its warnings are about that. */
static void report(const json_t *vms, bool final, struct outcome *outcome, struct sheet *sheet)
{
    if (final && text_equal(json_text(json_array_get(vms, 0), "policy"), "pending"))
        sheet_text(sheet, TONE_WARN, "Its agent has not taken this up. It will when in contact.");
    outcome->sheet = sheet;
    outcome->brief = true;
}

static void report_egress(const json_t *vms, int64_t now, bool final, struct outcome *outcome,
                          struct sheet *sheet, UNUSED struct error *err)
{
    describe_egress(sheet, json_array_get(vms, 0), now);
    report(vms, final, outcome, sheet);
}

static void report_limits(const json_t *vms, int64_t now, bool final, struct outcome *outcome,
                          struct sheet *sheet, UNUSED struct error *err)
{
    describe_limits(sheet, json_array_get(vms, 0), now);
    report(vms, final, outcome, sheet);
}

static void report_folders(const json_t *vms, int64_t now, bool final, struct outcome *outcome,
                           struct sheet *sheet, UNUSED struct error *err)
{
    describe_folders(sheet, json_array_get(vms, 0), now);
    report(vms, final, outcome, sheet);
}

/* Only the folder that was named counts: the agent may have refused others before. */
static void check_connection(const struct invocation *invocation, struct error *err)
{
    const json_t *vm = json_array_get(invocation->targets, 0);
    AUTO_JSON json_t *asked = json_object();
    if (!text_equal(json_text(vm, "policy"), "applied") || !make_folder(invocation, asked, err))
        return;
    size_t i = 0;
    const json_t *folder = NULL;
    json_array_foreach (json_object_get(json_object_get(vm, "in_force"), "folders"), i, folder) {
        const char *path = json_text(folder, "path");
        if (!*json_text(folder, "refused") || !text_equal(path, json_text(asked, "path")))
            continue;
        AUTO_FREE char *quoted = shell_quote(path);
        error_set(err, ERROR_FAILED, "the agent refused %s: %s", path,
                  json_text(folder, "refused"));
        error_set_next(err, "It stays set. Mend that on the host, or run: vms disconnect %s %s",
                       json_text(vm, "name"), quoted);
    }
}

#define APPLYING "/v1/vms/resolve", "names", 3 * SECOND, is_applied

static const struct status_poll applying_egress = {APPLYING, .report = report_egress};
static const struct status_poll applying_limits = {APPLYING, .report = report_limits};
static const struct status_poll applying_folders = {APPLYING, .report = report_folders};
static const struct status_poll connecting = {APPLYING, report_folders, check_connection};

static const struct setting {
    const char *verb; /* also the last word of its route */
    body_maker *make_body;
    const char *what;
    const struct status_poll *poll;
} settings[] = {
    {"egress", make_egress, "egress", &applying_egress},
    {"allow", make_allow, "egress", &applying_egress},
    {"limit", make_limit, "limits", &applying_limits},
    {"connect", make_folder, "folders", &connecting},
    {"disconnect", make_folder, "folders", &applying_folders},
};

static const struct setting *setting_of(const struct invocation *invocation)
{
    const struct setting *setting = settings;
    while (!text_equal(setting->verb, strchr(invocation->command->name, ' ') + 1))
        setting++;
    return setting;
}

/* The VM's folders as they will be once the portal has made the change. The caller owns them. */
static json_t *folders_after(const struct invocation *invocation, const json_t *vm)
{
    AUTO_ERROR struct error checked_already = {0};
    AUTO_JSON json_t *asked = json_object();
    make_folder(invocation, asked, &checked_already);
    const char *called = json_text(asked, "path");
    json_t *after = json_array();
    size_t i = 0;
    json_t *folder = NULL;
    json_array_foreach (json_object_get(vm, "folders"), i, folder)
        if (!text_equal(json_text(folder, "path"), called) &&
            !text_equal(json_text(folder, "name"), called))
            json_array_append(after, folder);
    if (setting_of(invocation)->poll == &connecting)
        json_array_append(after, asked);
    return after;
}

/* The folder whose withdrawal will make the agent end the sandbox's programs, or NULL. Without a
 * current report from the agent, every folder that is set counts as connected. */
static const json_t *find_lost_folder(const struct invocation *invocation, const json_t *vm)
{
    if (setting_of(invocation)->make_body != make_folder ||
        text_equal(json_text(vm, "actual"), "stopped"))
        return NULL;
    const json_t *connected = json_object_get(json_object_get(vm, "in_force"), "folders");
    const bool is_known = connected && text_equal(json_text(vm, "policy"), "applied");
    AUTO_JSON json_t *after = folders_after(invocation, vm);
    return folder_find_withdrawn(is_known ? connected : json_object_get(vm, "folders"), after);
}

/* The VM as it was before the change. */
static const json_t *resolved_vm(const struct invocation *invocation)
{
    return json_array_get(invocation->targets, 0);
}

static void on_set(struct invocation *invocation, json_t *vm)
{
    const struct setting *setting = setting_of(invocation);
    const bool changed = json_flag(vm, "changed");
    const bool ends_programs = changed && find_lost_folder(invocation, resolved_vm(invocation));
    invocation->summary =
        xasprintf("%s the %s of %s (%s).%s", changed ? "Set" : "Nothing changed in", setting->what,
                  json_text(vm, "name"), json_text(vm, "user"),
                  ends_programs ? " This ends its sessions and programs. Its files are kept." : "");
    AUTO_JSON json_t *rows = json_pack("[O]", vm);
    poll_status(invocation, setting->poll, rows);
}

static void send_setting(struct invocation *invocation, const char *reason)
{
    const struct setting *setting = setting_of(invocation);
    const json_t *vm = resolved_vm(invocation);
    AUTO_ERROR struct error checked_already = {0};
    AUTO_JSON json_t *body = json_object();
    setting->make_body(invocation, body, &checked_already);
    json_set_text(body, "reason", reason);
    AUTO_FREE char *verb = xasprintf("/%s", setting->verb);
    AUTO_FREE char *path = api_path("vms", json_text(vm, "id"), verb);
    invocation->doing = xasprintf("Setting the %s of %s", setting->what, json_text(vm, "name"));
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                    on_set);
}

static void warn_of_ended_programs(struct invocation *invocation, const json_t *folder)
{
    const json_t *vm = resolved_vm(invocation);
    const bool narrows = setting_of(invocation)->poll == &connecting;
    AUTO_FREE char *title = xasprintf(
        "%s a folder of %s?", narrows ? "Write-protect" : "Disconnect", json_text(vm, "name"));
    AUTO_SHEET struct sheet body = {0};
    sheet_text(&body, TONE_WARN,
               "This ends every session and program in the sandbox, because a program can go on "
               "using a file that it has open. The sandbox's files are kept, and its owner can "
               "connect again at once.");
    sheet_gap(&body);
    sheet_fact(&body, "Folder", TONE_PLAIN, "%s at /mnt/%s", json_text(folder, "path"),
               json_text(folder, "name"));
    sheet_fact(&body, "Owner", TONE_PLAIN, "%s", json_text(vm, "user"));
    const char *reason = invocation_option(invocation, &option_reason);
    invocation->confirmed = send_setting;
    invocation->reporter->confirm(
        invocation, &(struct confirmation){title, narrows ? "write-protect" : "disconnect",
                                           TONE_WARN, &body, reason ? reason : ""});
}

/* Only the console asks. On the command line these commands take no --yes, and run in scripts. */
static void on_resolved(struct invocation *invocation, json_t *found)
{
    json_keep(&invocation->targets, json_object_get(found, "rows"));
    const json_t *lost = find_lost_folder(invocation, resolved_vm(invocation));
    if (lost && invocation->reporter->owns_terminal)
        warn_of_ended_programs(invocation, lost);
    else
        send_setting(invocation, invocation_option(invocation, &option_reason));
}

static void run_vms_set(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *trial = json_object();
    if (!setting_of(invocation)->make_body(invocation, trial, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_JSON json_t *body =
        json_pack("{s[o]}", "names", json_from_text(invocation_operand(invocation)));
    invocation_send(invocation, (struct api_request){"/v1/vms/resolve", .body = body}, on_resolved);
}

const struct command *const sandbox_commands[] = {
    COMMAND("vms egress", "VM none|model|packages|named|open [HOST[:PORT]...]",
            "set what it may reach", run_vms_set, TAKES_MANY, &vms_resource, PERMIT_SET_EGRESS,
            COMMAND_CHANGES, .options = OPTIONS(&option_reason)),
    COMMAND("vms allow", "VM HOST[:PORT]...", "add named hosts, at the level named or above",
            run_vms_set, TAKES_MANY, &vms_resource, PERMIT_SET_EGRESS, COMMAND_CHANGES,
            .options = OPTIONS(&option_reason)),
    COMMAND("vms limit", "VM", "limit its memory, disk, CPU, processes or idle time", run_vms_set,
            TAKES_ONE, &vms_resource, PERMIT_SHAPE_VM, COMMAND_CHANGES,
            .options = OPTIONS(&option_memory, &option_disk, &option_cpus, &option_processes,
                               &option_idle)),
    COMMAND("vms connect", "VM PATH", "share a folder of its host into a container", run_vms_set,
            TAKES_MANY, &vms_resource, PERMIT_SHAPE_VM, COMMAND_CHANGES,
            .options = OPTIONS(&option_writable, &option_as)),
    COMMAND("vms disconnect", "VM PATH", "take a folder out, and end its programs", run_vms_set,
            TAKES_MANY, &vms_resource, PERMIT_SHAPE_VM, COMMAND_CHANGES,
            .options = OPTIONS(&option_reason)),
    COMMAND("hosts list", "[FILTER]", "list the hosts that sandboxes reached or were refused",
            LIST_OF(hosts_resource)),
    NULL,
};

/* The steps that make or adopt the machine, and get its agent to join. Only the token's hash is
 * kept, so a machine whose script lacks a token that works is given another. */
#include "base/crypto/secret.h"
#include "base/crypto/sshkey.h"
#include "base/shell.h"
#include "base/text.h"
#include "portal/dispatch/holders.h"
#include "portal/google/google.h"
#include "portal/google/machine_store.h"
#include "portal/google/operations.h"
#include "portal/google/steps.h"
#include "portal/portal.h"
#include "portal/query/list.h"
#include "portal/vms/store.h"

#include <inttypes.h>
#include <string.h>

/* The script that a VM runs as root each time it starts, until its agent has joined. */

#define STARTUP_KEY "startup-script"

#define HEAD "#!/bin/sh\n# Written by sandbox-portal. The token works once.\ntoken="

static const char script_body[] =
    "set -eu\n"
    "folder=${SANDBOX_AGENT_FOLDERS:-/var/lib/sandbox-agent}/$name\n"
    "work=$(mktemp -d)\n"
    "trap 'rm -rf \"$work\"' EXIT\n"
    "if [ ! -e \"$folder/vm.pem\" ]; then\n"
    "    if [ -n \"$install\" ]; then\n"
    "        printf %s \"$install\" | base64 -d >\"$work/install\"\n"
    "        chmod +x \"$work/install\"\n"
    "        \"$work/install\"\n"
    "    fi\n"
    "    id \"$account\" >/dev/null 2>&1 || useradd --create-home --shell /bin/bash \"$account\"\n"
    "    mkdir -p \"$folder\"\n"
    "    chmod 700 \"$folder\"\n"
    "    printf 'listen = 0.0.0.0:%s\\nattached_account = on\\n' \"$port\" "
    ">\"$folder/agent.conf\"\n"
    "    printf %s \"$authority\" >\"$work/ca.pem\"\n"
    "    until printf %s \"$token\" | sandbox-agent join --dir \"$folder\" --portal \"$portal\" "
    "\\\n"
    "        --ca \"$work/ca.pem\" --token - --kind vm --account \"$account\"; do\n"
    "        status=$?\n"
    "        [ $status -eq 3 ] || exit $status # only an unreachable portal is worth another try\n"
    "        sleep 10\n"
    "    done\n"
    "fi\n"
    "systemctl enable --now \"sandbox-agent@$name\"\n";

/* It holds the token, so keep it in an AUTO_WIPE variable. */
static char *startup_script(const struct portal *portal, const char *vm_name, const char *token)
{
    const struct google_settings *settings = &portal->settings.google;
    const char *install = portal->google->install_script;
    AUTO_FREE char *encoded = base64_encode(install, strlen(install));
    AUTO_FREE char *port = xasprintf("%" PRId64, settings->vm_port);
    const char *const variables[][2] = {{"name", vm_name},
                                        {"portal", portal->settings.url},
                                        {"account", settings->vm_account},
                                        {"port", port},
                                        {"authority", portal_keys(portal)->bundle},
                                        {"install", encoded}};
    AUTO_BUF struct buf rest = {0};
    for (size_t i = 0; i < COUNT(variables); i++) {
        AUTO_FREE char *quoted = shell_quote(variables[i][1]);
        buf_printf(&rest, "%s=%s\n", variables[i][0], quoted);
    }
    return xasprintf(HEAD "%s\n%s%s", token, buf_text(&rest), script_body);
}

/* The token in a script of the portal's, to be kept likewise; NULL for any other script. */
static char *startup_token(const char *script)
{
    if (!text_starts_with(script, HEAD))
        return NULL;
    const char *token = script + strlen(HEAD);
    return xstrndup(token, strspn(token, "abcdefghijklmnopqrstuvwxyz0123456789"));
}

/* The portal's own record of the VM that is being provisioned. */

/* Set the first two members. */
struct record {
    struct turn *turn;
    const json_t *instance; /* as Google has it; NULL if it does not */
    struct holder vm;
    bool is_stopped; /* wanted so; known once it is taken up */
    char *token;     /* that it may join with, if one is known */
};

#define AUTO_RECORD AUTO(record_free)

static void record_free(struct record *record)
{
    holder_free(&record->vm);
    string_wipe(&record->token);
}

static const char *host_of(const struct record *record)
{
    const json_t *interfaces = json_object_get(record->instance, "networkInterfaces");
    const char *host = json_text(json_array_get(interfaces, 0), "networkIP");
    return ssh_word_is_plain(host) ? host : "";
}

/* Until it has an address, by the name that Google's own DNS will give it. */
static char *address_of(const struct record *record)
{
    const struct machine_name *name = &record->turn->machine;
    const int64_t port = record->turn->settings->vm_port;
    return *host_of(record) ? xasprintf("%s:%" PRId64, host_of(record), port)
                            : xasprintf("%s.%s.c.%s.internal:%" PRId64, name->instance, name->zone,
                                        name->project, port);
}

static bool look_up(struct record *record, struct store *store, struct error *err)
{
    const struct provision *run = record->turn->run;
    holder_free(&record->vm);
    return store_find_vm_of_machine(store, run->machine, run->user,
                                    run->adopts_machine ? record->turn->machine.instance : "",
                                    run->adopts_machine ? host_of(record) : "", &record->vm, err);
}

static bool refuse_revoked(const struct record *record, struct error *err)
{
    error_set(err, ERROR_CONFLICT, "%s was revoked, so its machine is not trusted again",
              record->turn->machine.instance);
    return advise(err, "Delete the machine in Compute Engine, and a new one will be made.");
}

static bool give_token(struct record *record, struct store *store, struct error *err)
{
    string_wipe(&record->token);
    record->token = secret_token();
    return store_set_join_token(
        store, &record->vm, record->token,
        store_now(store) + record->turn->worker->portal->settings.invite_life, err);
}

static bool add(struct record *record, struct store *store, const struct actor *by,
                struct error *err)
{
    AUTO_FREE char *id = holder_new_id(HOLDER_VM);
    AUTO_FREE char *address = address_of(record);
    const struct new_vm vm = {id,
                              record->turn->machine.instance,
                              record->turn->run->user,
                              address,
                              .token = "",
                              .egress = record->turn->worker->portal->settings.egress};
    holder_free(&record->vm);
    return store_add_vm(store, by, &vm, err) &&
           store_require_holder(store, HOLDER_VM, id, &record->vm, err);
}

static bool settle(void *context, struct store *store, struct error *err)
{
    struct record *record = context;
    const struct provision *run = record->turn->run;
    const struct holder *vm = &record->vm;
    const struct actor by = {.name = run->actor};
    if (!look_up(record, store, err))
        return false;
    const bool revoked = vm->kind != HOLDER_NONE && vm->status == STATUS_REVOKED;
    if (revoked && record->instance)
        return refuse_revoked(record, err);
    if ((vm->kind == HOLDER_NONE || revoked) && !add(record, store, &by, err))
        return false;
    if (!text_equal(vm->email, run->user)) {
        error_set(err, ERROR_CONFLICT, "that machine is %s, the VM of %s", vm->name, vm->email);
        return advise(err, "Adopt another with --instance.");
    }
    if (vm->status != STATUS_PENDING && !record->instance) {
        error_set(err, ERROR_CONFLICT, "the machine of %s has been deleted", vm->name);
        return advise(err, "To have a new one, first: vms revoke %s", vm->name);
    }
    return store_link_machine(store, &by, vm, run->machine, err) &&
           (record->instance || give_token(record, store, err));
}

static bool find(void *context, struct store *store, struct error *err)
{
    struct record *record = context;
    AUTO_HOLDER struct holder joining = {0};
    if (!look_up(record, store, err) ||
        (record->token && !store_find_joining_vm(store, record->token, &joining, err)))
        return false;
    if (record->vm.kind == HOLDER_NONE || record->vm.status == STATUS_REVOKED)
        return refuse_revoked(record, err);
    if (joining.rowid != record->vm.rowid)
        string_wipe(&record->token);
    return true;
}

static bool renew_token(void *context, struct store *store, struct error *err)
{
    struct record *record = context;
    record->turn->run->restart_due = true;
    return give_token(record, store, err) && store_save_provision(store, record->turn->run, err);
}

static bool take_up(void *context, struct store *store, struct error *err)
{
    struct record *record = context;
    AUTO_FREE char *address = address_of(record);
    AUTO_JSON json_t *row =
        store_row(store, &(struct selection){.resource = &vms_resource}, record->vm.id, err);
    record->is_stopped = text_equal(json_text(row, "wanted"), "stopped");
    return row && store_take_up_machine(store, &record->vm, address, err);
}

/* Finds or adds the VM, and links it to its machine. With no instance it gets a new token. Fails
 * if the two cannot be made one. */
static bool record_settle(struct record *record, struct error *err)
{
    return pool_call(record->turn->worker->pool, LANE_WRITE, settle, record, err);
}

/* Finds it again, and keeps `token` only if that still works. Fails if it has been revoked. */
static bool record_find(struct record *record, struct error *err)
{
    return pool_call(record->turn->worker->pool, LANE_READ, find, record, err);
}

/* Gives it a new token, and in the same commit notes that its machine must restart. */
static bool record_renew_token(struct record *record, struct error *err)
{
    return pool_call(record->turn->worker->pool, LANE_WRITE, renew_token, record, err);
}

/* Hands its machine over to `vms start` and `vms stop`. */
static bool record_take_up(struct record *record, struct error *err)
{
    return pool_call(record->turn->worker->pool, LANE_WRITE, take_up, record, err);
}

static json_t *get_instance(struct turn *turn, struct error *err)
{
    return client_call(turn->client,
                       (struct request){API_COMPUTE, .permission = "compute.instances.get"}, err,
                       "/compute/v1/%s", turn->run->machine);
}

static json_t *first_of(const json_t *object, const char *list)
{
    return json_array_get(json_object_get(object, list), 0);
}

static json_t *script_item(const json_t *instance)
{
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(json_object_get(instance, "metadata"), "items"), i, item)
        if (text_equal(json_text(item, "key"), STARTUP_KEY))
            return item;
    return NULL;
}

static bool change(struct turn *turn, const char *resource, const char *verb,
                   const char *permission, json_t *body, struct error *err)
{
    AUTO_FREE char *scope = machine_scope(turn->run->machine);
    AUTO_FREE char *path = compute_change_path(resource, verb);
    const struct request request = {API_COMPUTE, permission, body, .bodiless = !body};
    return operation_begin_in(scope, client_call(turn->client, request, err, "%s", path),
                              &turn->run->operation, err);
}

/* An interface without accessConfigs has no public address. The scope is wide because Vertex AI
 * has no narrower one; the account's role is the limit. */
static json_t *new_instance(const struct turn *turn, const char *script)
{
    const struct google_settings *settings = turn->settings;
    AUTO_FREE char *account = vm_account_of(turn->run->project);
    json_t *disk = json_pack("{sbsbs{ssso}}", "boot", true, "autoDelete", true, "initializeParams",
                             "sourceImage", settings->image, "diskSizeGb",
                             json_sprintf("%" PRId64, settings->disk_gb));
    json_t *items = json_pack("[{ssss}{ssss}]", "key", STARTUP_KEY, "value", script, "key",
                              "block-project-ssh-keys", "value", "TRUE");
    return json_pack(
        "{sssos[o]s[{ss}]s[{sss[s]}]s{so}}", "name", turn->machine.instance, "machineType",
        json_sprintf("zones/%s/machineTypes/%s", turn->machine.zone, settings->machine_type),
        "disks", disk, "networkInterfaces", "subnetwork", settings->subnetwork, "serviceAccounts",
        "email", account, "scopes", "https://www.googleapis.com/auth/cloud-platform", "metadata",
        "items", items);
}

static bool create(struct turn *turn, const struct record *record, struct error *err)
{
    AUTO_FREE char *scope = machine_scope(turn->run->machine);
    AUTO_WIPE char *script = startup_script(turn->worker->portal, record->vm.name, record->token);
    turn->run->restart_due = false;
    if (!change(turn, scope, "instances", "compute.instances.create", new_instance(turn, script),
                err) &&
        err->code != ERROR_CONFLICT)
        return false;
    error_clear(err);
    return true;
}

/* An adopted machine is not altered. Where it falls short of a new one, that is only reported. */
static bool note_shortfalls(struct turn *turn, const json_t *instance)
{
    AUTO_FREE char *account = vm_account_of(turn->run->project);
    AUTO_BUF struct buf notes = {0};
    size_t i = 0;
    const json_t *interface = NULL;
    json_array_foreach (json_object_get(instance, "networkInterfaces"), i, interface)
        if (!notes.length &&
            (first_of(interface, "accessConfigs") || first_of(interface, "ipv6AccessConfigs")))
            buf_add(&notes, "it has a public address");
    if (!text_equal(json_text(first_of(instance, "serviceAccounts"), "email"), account))
        buf_join(&notes, "; ",
                 "it does not run as " VM_ACCOUNT_ID ", so its user may do more or "
                 "less than call models");
    return turn_done_noting(turn, notes.length > 0, "%s", buf_text(&notes));
}

bool take_vm(struct turn *turn, struct error *err)
{
    AUTO_JSON json_t *instance = get_instance(turn, err);
    if (!instance && err->code != ERROR_NOT_FOUND)
        return false;
    if (!instance && turn->run->adopts_machine)
        return advise(err, "Check the name, and give its zone too: --instance ZONE/NAME");
    error_clear(err);
    AUTO_WIPE char *token = startup_token(json_text(script_item(instance), "value"));
    if (instance && !token && !turn->run->adopts_machine) {
        error_set(err, ERROR_CONFLICT, "%s exists, and was not made by the portal",
                  turn->machine.instance);
        return advise(err, "To adopt it, add --instance %s", turn->machine.instance);
    }
    AUTO_RECORD struct record record = {turn, .instance = instance};
    return record_settle(&record, err) &&
           (instance ? note_shortfalls(turn, instance) : create(turn, &record, err));
}

/* The fingerprint keeps anyone else's change from being lost: the step then starts over. */
static bool replace_script(struct record *record, struct error *err)
{
    if (!record_renew_token(record, err))
        return false;
    struct turn *turn = record->turn;
    AUTO_WIPE char *script = startup_script(turn->worker->portal, record->vm.name, record->token);
    const json_t *metadata = json_object_get(record->instance, "metadata");
    json_t *items = json_pack("[{ssss}]", "key", STARTUP_KEY, "value", script);
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(metadata, "items"), i, item)
        if (item != script_item(record->instance))
            json_array_append(items, item);
    json_t *body =
        json_pack("{ssso}", "fingerprint", json_text(metadata, "fingerprint"), "items", items);
    if (change(turn, turn->run->machine, "setMetadata", "compute.instances.setMetadata", body, err))
        return true;

    /* Only here may a 412 pass: elsewhere it is an organisation's policy that forbids something. */
    if (text_starts_with(err->cause, "Google answered 412"))
        err->code = ERROR_UNREACHABLE;
    return false;
}

/* A machine of the portal's that has never joined holds nobody's work, and so may be reset. */
static bool run_script(struct record *record, struct error *err)
{
    struct turn *turn = record->turn;
    struct provision *run = turn->run;
    const bool needs_restart =
        run->restart_due && text_equal(json_text(record->instance, "status"), "RUNNING");
    if (needs_restart && !run->adopts_machine) {
        run->restart_due =
            !change(turn, run->machine, "reset", "compute.instances.reset", NULL, err);
        return !run->restart_due;
    }
    run->restart_due = false;
    if (!record_take_up(record, err))
        return false;
    if (record->is_stopped) {
        error_set(err, ERROR_CONFLICT, "%s was stopped, so its agent cannot join", record->vm.name);
        return advise(err, "First: vms start %s", record->vm.name);
    }
    return turn_done_noting(
        turn, needs_restart,
        "restart it now, or run there: sudo google_metadata_script_runner startup");
}

bool take_script(struct turn *turn, struct error *err)
{
    AUTO_JSON json_t *instance = get_instance(turn, err);
    const char *script = json_text(script_item(instance), "value");
    AUTO_RECORD struct record record = {turn, instance, .token = startup_token(script)};
    const bool is_foreign = *script && !record.token;
    if (!instance || !record_find(&record, err))
        return false;
    if (record.vm.status != STATUS_PENDING)
        return record_take_up(&record, err) && turn_done(turn);
    if (is_foreign) {
        error_set(err, ERROR_CONFLICT, "%s has a start-up script of its own",
                  turn->machine.instance);
        return advise(err,
                      "Remove that. Or revoke %s, which stops the machine; then start it, add it "
                      "with 'vms add' under that name, and join it by hand.",
                      record.vm.name);
    }
    AUTO_WIPE char *wanted =
        record.token ? startup_script(turn->worker->portal, record.vm.name, record.token) : NULL;
    return wanted && text_equal(script, wanted) ? run_script(&record, err)
                                                : replace_script(&record, err);
}

bool take_join(struct turn *turn, struct error *err)
{
    AUTO_RECORD struct record record = {.turn = turn};
    return record_find(&record, err) && (record.vm.status == STATUS_PENDING || turn_done(turn));
}

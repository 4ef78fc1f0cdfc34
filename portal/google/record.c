#include "portal/google/record.h"

#include "base/crypto/secret.h"
#include "base/crypto/sshkey.h"
#include "base/text.h"
#include "portal/google/machine_store.h"
#include "portal/query/list.h"
#include "portal/vms/store.h"

#include <inttypes.h>

void record_free(struct record *record)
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
    return store_set_join_token(store, &record->vm, record->token,
                                store_now(store) + record->turn->kit->portal->settings.invite_life,
                                err);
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
                              .egress = record->turn->kit->portal->settings.egress};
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

bool record_settle(struct record *record, struct error *err)
{
    return pool_call(record->turn->kit->pool, LANE_WRITE, settle, record, err);
}

bool record_find(struct record *record, struct error *err)
{
    return pool_call(record->turn->kit->pool, LANE_READ, find, record, err);
}

bool record_renew_token(struct record *record, struct error *err)
{
    return pool_call(record->turn->kit->pool, LANE_WRITE, renew_token, record, err);
}

bool record_take_up(struct record *record, struct error *err)
{
    return pool_call(record->turn->kit->pool, LANE_WRITE, take_up, record, err);
}

#include "portal/google/machine_store.h"

#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/query/table.h"
#include "portal/vms/store.h"

#include <stdlib.h>

static const struct actor google = {.name = "google"};

bool store_find_vm_of_machine(struct store *store, const char *machine, const char *email,
                              const char *name, const char *host, struct holder *vm,
                              struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    return sql_get_texts(store,
                         "SELECT id FROM vms WHERE machine = ?1 OR (user = ?2 AND machine = ''"
                         " AND state <> 'revoked' "
                         " AND (name_key = ?3 OR (?4 <> '' AND kind <> 'container'"
                         " AND instr(address, ?4 || ':') = 1)))"
                         " ORDER BY state = 'revoked', machine = ?1 DESC, n DESC LIMIT 1",
                         VALUES(TEXT(machine), TEXT(email), TEXT(name), TEXT(host)), &ids, err) &&
           (ids.count == 0 || store_find_holder(store, HOLDER_VM, ids.items[0], vm, err));
}

bool store_link_machine(struct store *store, const struct actor *by, const struct holder *vm,
                        const char *machine, struct error *err)
{
    const struct sql_values values = VALUES(TEXT(machine), NUMBER(vm->rowid));
    if (!sql_run(store,
                 "UPDATE vms SET machine = '', machine_aim = '', machine_status = '',"
                 " machine_error = '' WHERE machine = ?1 AND n <> ?2",
                 values, err) ||
        !sql_run(store, "UPDATE vms SET machine = ?1 WHERE n = ?2 AND machine <> ?1", values, err))
        return false;
    return sql_changes(store) == 0 || (table_reindex(store, &vms_resource, vm->rowid, err) &&
                                       store_record_vm(store, by, EVENT_VM_LINKED, vm,
                                                       json_pack("{ss}", "machine", machine), err));
}

bool store_take_up_machine(struct store *store, const struct holder *vm, const char *address,
                           struct error *err)
{
    store_notify(store, vm->id);
    return sql_run(store,
                   "UPDATE vms SET address = iif(state = 'pending', ?, address),"
                   " machine_aim = 'any' WHERE n = ?",
                   VALUES(TEXT(address), NUMBER(vm->rowid)), err) &&
           table_reindex(store, &vms_resource, vm->rowid, err);
}

bool store_abandon_machine(struct store *store, const char *machine, struct error *err)
{
    return sql_run_and_notify(
        store,
        "UPDATE vms SET machine_aim = iif(state = 'pending', 'any', machine_aim)"
        " WHERE machine = ? AND wanted = 'stopped' RETURNING id",
        VALUES(TEXT(machine)), err);
}

bool store_set_join_token(struct store *store, const struct holder *vm, const char *token,
                          int64_t expires, struct error *err)
{
    const struct sha256_hex hash = secret_hash(token);
    return sql_run(
        store, "UPDATE vms SET token_hash = ?, token_expires = ? WHERE n = ? AND state = 'pending'",
        VALUES(TEXT(hash.text), NUMBER(expires), NUMBER(vm->rowid)), err);
}

/* A revoked VM's machine is left alone once it is off. A machine that the portal does not manage
 * yet is still stopped on request, but not while a provisioning run may be creating it. */
bool store_next_machine(struct store *store, struct machine *machine, struct error *err)
{
    char **const texts[] = {&machine->vm_id,  &machine->path,      &machine->wanted, &machine->aim,
                            &machine->status, &machine->operation, &machine->error};
    int64_t *const numbers[] = {&machine->aimed, &machine->reached, &machine->checked,
                                &machine->failures, &machine->due};
    struct rows rows = sql_select(
        store,
        "SELECT id, machine, wanted, machine_aim, machine_status, machine_operation, machine_error,"
        " machine_aimed, machine_reached, machine_checked, machine_failures,"
        " iif(machine_aim = wanted, machine_due, 0) AS due FROM vms"
        " WHERE (machine_aim <> '' OR (machine <> '' AND wanted = 'stopped' AND machine NOT IN"
        " (SELECT provisions.machine FROM provisions WHERE provisions.state = 'running')))"
        " AND NOT (state = 'revoked' AND machine_aim = wanted AND machine_reached)"
        " ORDER BY iif(due <= now() AND NOT machine_reached, 0, due), due LIMIT 1",
        NO_VALUES);
    *machine = (struct machine){0};
    if (sql_next(&rows)) {
        int column = 0;
        for (size_t i = 0; i < COUNT(texts); i++)
            *texts[i] = xstrdup(sql_text(&rows, column++));
        for (size_t i = 0; i < COUNT(numbers); i++)
            *numbers[i] = sql_number(&rows, column++);
    }
    return sql_finish(&rows, err);
}

void machine_free(struct machine *machine)
{
    free(machine->vm_id);
    free(machine->path);
    free(machine->wanted);
    free(machine->aim);
    free(machine->status);
    free(machine->operation);
    free(machine->error);
}

static bool record(struct store *store, const struct machine *machine, enum event_type type,
                   const char *reason, struct error *err)
{
    AUTO_HOLDER struct holder vm = {0};
    return store_require_holder(store, HOLDER_VM, machine->vm_id, &vm, err) &&
           store_record_vm(store, &google, type, &vm,
                           json_pack("{so}", "reason", json_from_text(reason)), err);
}

bool store_save_machine(struct store *store, const struct machine *machine, struct error *err)
{
    int64_t was_fine = 0;
    return sql_get_number(store, "SELECT machine_error = '' FROM vms WHERE id = ?",
                          VALUES(TEXT(machine->vm_id)), &was_fine, err) &&
           sql_run(store,
                   "UPDATE vms SET machine_aim = ?, machine_status = ?, machine_operation = ?,"
                   " machine_error = ?, machine_aimed = ?, machine_reached = ?,"
                   " machine_checked = ?, machine_failures = ?, machine_due = ?"
                   " WHERE id = ? AND machine <> ''",
                   VALUES(TEXT(machine->aim), TEXT(machine->status), TEXT(machine->operation),
                          TEXT(machine->error), NUMBER(machine->aimed), NUMBER(machine->reached),
                          NUMBER(machine->checked), NUMBER(machine->failures), NUMBER(machine->due),
                          TEXT(machine->vm_id)),
                   err) &&
           (!was_fine || !*machine->error || machine->reached ||
            record(store, machine, EVENT_VM_FAILED, machine->error, err));
}

bool store_note_machine_off(struct store *store, const struct machine *machine, struct error *err)
{
    const struct change change = {&google, machine->vm_id,
                                  .reason = "its machine was stopped outside the portal"};
    bool changed = false;
    /* The machine is already in the new wanted state, so a start that follows at once is not
     * undone. */
    if (text_equal(machine->aim, "running") &&
        (!store_stop_vm(store, &change, &changed, err) ||
         !sql_run(store, "UPDATE vms SET machine_aim = 'stopped' WHERE id = ?",
                  VALUES(TEXT(machine->vm_id)), err)))
        return false;
    return sql_run(store,
                   "UPDATE vms SET actual = 'stopped', detail = '',"
                   " actual_version = max(actual_version, wanted_version)"
                   " WHERE id = ? AND wanted = 'stopped' AND NOT (" VM_IS_STOPPED ")",
                   VALUES(TEXT(machine->vm_id)), err) &&
           (sql_changes(store) == 0 ||
            record(store, machine, EVENT_VM_STOPPED, "its machine is off", err));
}

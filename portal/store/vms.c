#include "portal/store/vms.h"

#include "api/model/limits.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/store/events.h"
#include "portal/store/receipts.h"
#include "portal/store/table.h"
#include "portal/store/users.h"

/* After a restart, idle agents come back over a span that leaves each its handshake. */
#define SPREAD_PER_VM (SECOND / 250)
#define LONGEST_SPREAD (40 * SECOND)

bool store_record_vm(struct store *store, const struct actor *by, enum event_type type,
                     const struct holder *vm, json_t *detail, struct error *err)
{
    json_set_text(detail, "vm", vm->id);
    return store_record(store, by,
                        (struct event_draft){type, vm->name, vm->email, .detail = detail}, err);
}

bool store_add_vm(struct store *store, const struct actor *by, const struct new_vm *vm,
                  struct error *err)
{
    int64_t taken = 0;
    if (!sql_get_number(store, "SELECT 1 FROM vms WHERE name_key = fold(?) AND state <> 'revoked'",
                        VALUES(TEXT(vm->name)), &taken, err))
        return false;
    if (taken) {
        error_set(err, ERROR_CONFLICT, "there is already a VM called %s", vm->name);
        return advise(err, "Choose another name, or revoke that one first.");
    }
    const struct sha256_hex hash = secret_hash(vm->token);
    const char *home = vm->ephemeral ? "ephemeral" : "lasting";
    AUTO_HOLDER struct holder added = {0};
    return sql_run(store,
                   "INSERT INTO vms (id, name, name_key, user, address, token_hash, token_expires,"
                   " added, added_by, home, egress)"
                   " VALUES (?1, ?2, fold(?2), ?3, ?4, ?5, ?6, now(), ?7, ?8, ?9)",
                   VALUES(TEXT(vm->id), TEXT(vm->name), TEXT(vm->user), TEXT(vm->address),
                          TEXT(hash.text), NUMBER(vm->token_expires), TEXT(by->name), TEXT(home),
                          TEXT(vm->egress)),
                   err) &&
           store_find_holder(store, HOLDER_VM, vm->id, &added, err) &&
           table_reindex(store, &vms_resource, added.rowid, err) &&
           store_record_vm(store, by, EVENT_VM_ADDED, &added,
                           json_pack("{ssss}", "at", vm->address, "home", home), err);
}

bool store_find_joining_vm(struct store *store, const char *token, struct holder *vm,
                           struct error *err)
{
    const struct sha256_hex hash = secret_hash(token);
    AUTO_STRLIST struct strlist ids = {0};
    return sql_get_texts(store,
                         "SELECT id FROM vms WHERE token_hash = ? AND state = 'pending'"
                         " AND token_expires > now()",
                         VALUES(TEXT(hash.text)), &ids, err) &&
           (ids.count == 0 || store_find_holder(store, HOLDER_VM, ids.items[0], vm, err));
}

bool store_join_vm(struct store *store, const struct actor *by, const struct holder *vm,
                   const struct joined_vm *joined, struct error *err)
{
    return sql_run(store,
                   "UPDATE vms SET state = 'active', token_hash = '', kind = ?, account = ?,"
                   " key_hash = ?, cert_expires = ? WHERE n = ?",
                   VALUES(TEXT(joined->kind), TEXT(joined->account), TEXT(joined->key_hash),
                          NUMBER(joined->cert_expires), NUMBER(vm->rowid)),
                   err) &&
           store_record_vm(store, by, EVENT_VM_JOINED, vm, json_pack("{ss}", "kind", joined->kind),
                           err);
}

bool store_renew_vm(struct store *store, const struct actor *by, const struct holder *vm,
                    const char *key_hash, int64_t cert_expires, struct error *err)
{
    if (!sql_run(store, "UPDATE vms SET cert_expires = ? WHERE n = ? AND key_hash = ?",
                 VALUES(NUMBER(cert_expires), NUMBER(vm->rowid), TEXT(key_hash)), err))
        return false;
    if (sql_changes(store) == 1)
        return store_record_vm(store, by, EVENT_VM_RENEWED, vm, json_object(), err);
    error_set(err, ERROR_USAGE, "a VM renews only the key that it joined with");
    return advise(err, "To change the key, revoke the VM and add it again.");
}

bool store_alert_vm(struct store *store, const char *id, struct error *err)
{
    strlist_add(&store->touched, id);
    return sql_run(store, "UPDATE vms SET version = version + 1 WHERE id = ?", VALUES(TEXT(id)),
                   err);
}

bool store_vms_of(struct store *store, const char *email, struct strlist *ids, struct error *err)
{
    return sql_get_texts(store, "SELECT id FROM vms WHERE user = ? AND state <> 'revoked'",
                         VALUES(TEXT(email)), ids, err);
}

bool store_alert_vms_of(struct store *store, const char *email, struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    bool fine = store_vms_of(store, email, &ids, err);
    for (size_t i = 0; fine && i < ids.count; i++)
        fine = store_alert_vm(store, ids.items[i], err);
    return fine;
}

static bool check_may_lift_stop(struct store *store, const struct actor *by,
                                const struct holder *vm, struct error *err)
{
    int64_t security_stop = 0;
    if (!sql_get_number(store, "SELECT security_stop FROM vms WHERE n = ?",
                        VALUES(NUMBER(vm->rowid)), &security_stop, err))
        return false;
    if (!security_stop || roles_permit(by->roles, PERMIT_STOP_VM))
        return true;
    error_set(err, ERROR_ROLE, "%s was stopped by security or an admin, and only they can start it",
              vm->name);
    return advise(err, "'sandbox-admin vms show %s' says who stopped it. Ask them.", vm->name);
}

/* `update` takes the VM's row id. For a stop, whose kind is `stop`, it also takes the actor, the
 * reason and whether the actor is security or an admin. It changes no row if there is nothing to
 * do. */
static bool change_vm(struct store *store, const struct change *change, const char *update,
                      enum event_type type, const char *stop, bool *changed, struct error *err)
{
    AUTO_HOLDER struct holder vm = {0};
    if (!store_require_holder(store, HOLDER_VM, change->id, &vm, err))
        return false;
    const bool starts = type == EVENT_VM_START_WANTED;
    if (vm.status == STATUS_REVOKED && starts) {
        error_set(err, ERROR_CONFLICT, "%s is revoked, and that is final", vm.name);
        return advise(err, "Add it again with 'sandbox-admin vms add'.");
    }
    if (starts && (!check_may_lift_stop(store, change->by, &vm, err) ||
                   !store_check_not_blocked(store, vm.email, err)))
        return false;
    const struct sql_values values =
        VALUES(NUMBER(vm.rowid), TEXT(change->by->name), TEXT(change->reason),
               NUMBER(roles_permit(change->by->roles, PERMIT_STOP_VM)));
    if (!sql_run(store, update, (struct sql_values){values.items, starts ? 1 : values.count}, err))
        return false;
    *changed = sql_changes(store) == 1;
    if (!*changed)
        return true;
    AUTO_JSON json_t *detail = change_detail(change);
    json_set_nonempty(detail, "stop", stop);
    return store_alert_vm(store, vm.id, err) &&
           store_record_vm(store, change->by, type, &vm, json_incref(detail), err);
}

#define SET_STOP(kind)                                                                             \
    "UPDATE vms SET wanted = 'stopped', stop = '" kind "', stopped_by = ?2, stop_reason = ?3,"     \
    " concerns = concerns + ('" kind "' = 'staff'),"                                               \
    " security_stop = ?4 AND '" kind "' = 'staff',"                                                \
    " wanted_version = iif(wanted = 'stopped', wanted_version, version + 1)"
#define STOP(kind, condition)                                                                      \
    SET_STOP(kind) " WHERE n = ?1 AND " condition, EVENT_VM_STOP_WANTED, kind

bool store_start_vm(struct store *store, const struct change *change, bool *changed,
                    struct error *err)
{
    return change_vm(
        store, change,
        "UPDATE vms SET wanted = 'running', stop = '', stopped_by = '', stop_reason = '',"
        " security_stop = 0, wanted_version = version + 1 WHERE n = ?1 AND wanted <> 'running'",
        EVENT_VM_START_WANTED, "", changed, err);
}

/* Also where it has stopped already, if until now its owner or helpdesk could start it. */
bool store_stop_vm(struct store *store, const struct change *change, bool *changed,
                   struct error *err)
{
    return change_vm(store, change, STOP("staff", "(stop <> 'staff' OR security_stop < ?4)"),
                     changed, err);
}

bool store_stop_own_vm(struct store *store, const struct change *change, bool *changed,
                       struct error *err)
{
    return change_vm(store, change, STOP("owner", "wanted = 'running'"), changed, err);
}

bool store_stop_idle_vm(struct store *store, const struct change *change, bool *changed,
                        struct error *err)
{
    return change_vm(store, change, STOP("idle", "wanted = 'running'"), changed, err);
}

bool store_revoke_vm(struct store *store, const struct change *change, bool *changed,
                     struct error *err)
{
    return change_vm(store, change,
                     SET_STOP("staff") ", state = 'revoked', token_hash = '',"
                                       " last_device = iif(state = 'active', " NEWEST_DEVICE
                                       ", last_device)"
                                       " WHERE n = ?1 AND state <> 'revoked'",
                     EVENT_VM_REVOKED, "", changed, err);
}

bool store_add_lost_vm(struct store *store, const struct change *change, struct new_vm vm,
                       int64_t added, struct error *err)
{
    AUTO_HOLDER struct holder lost = {0};
    bool revoked = false;
    vm.token = "";
    if (!store_add_vm(store, change->by, &vm, err)) {
        if (err->code != ERROR_CONFLICT)
            return false;
        error_clear(err); /* its name has been given to another VM since */
        vm.name = vm.id;
        if (!store_add_vm(store, change->by, &vm, err))
            return false;
    }
    return store_revoke_vm(store, change, &revoked, err) &&
           sql_run(store, "UPDATE vms SET lease = 0, last_device = " NEWEST_DEVICE " WHERE id = ?",
                   VALUES(TEXT(vm.id)), err) &&
           store_require_holder(store, HOLDER_VM, vm.id, &lost, err) &&
           store_add_vm_to_receipts(store, &lost, added, err);
}

bool store_awaits_final_report(struct store *store, const struct holder *vm, bool *awaits,
                               struct error *err)
{
    int64_t last_device = 0;
    const bool read = sql_get_number(store, "SELECT last_device FROM vms WHERE n = ?",
                                     VALUES(NUMBER(vm->rowid)), &last_device, err);
    *awaits = last_device != 0;
    return read;
}

bool store_note_final_report(struct store *store, const struct holder *vm, int64_t spooled,
                             struct error *err)
{
    return sql_run(store,
                   "UPDATE vms SET last_device = 0, actual = 'stopped', detail = '',"
                   " actual_version = version, last_seen = now(), spooled = ? WHERE n = ?",
                   VALUES(NUMBER(spooled), NUMBER(vm->rowid)), err) &&
           sql_run(store,
                   "UPDATE sessions SET ended = now(), end_reason = 'stopped'"
                   " WHERE vm_id = ? AND ended = 0",
                   VALUES(TEXT(vm->id)), err) &&
           store_note_sandbox_ended(store, vm, true, err) &&
           store_record_vm(store, &(struct actor){.name = vm->name}, EVENT_VM_STOPPED, vm,
                           json_pack("{ss}", "reason", "its final report"), err);
}

bool store_note_spooled(struct store *store, const struct holder *vm, int64_t spooled,
                        struct error *err)
{
    return sql_run(store, "UPDATE vms SET spooled = ?1 WHERE n = ?2 AND spooled <> ?1",
                   VALUES(NUMBER(spooled), NUMBER(vm->rowid)), err);
}

/* An agent that has only just started has applied no state, so it cannot yet say what is running.
 * A request that was overtaken by a later one says nothing new either. */
bool store_note_vm_contact(struct store *store, const struct holder *vm,
                           const struct vm_contact *contact, struct error *err)
{
    if (!sql_run(store,
                 "UPDATE vms SET last_seen = now(),"
                 " lease = iif(?3 OR ?1 = 0, ?1, iif(lease = 0, 0, max(lease, ?1))) WHERE n = ?2",
                 VALUES(NUMBER(contact->lease), NUMBER(vm->rowid), NUMBER(contact->holds_lease)),
                 err))
        return false;
    int64_t differs = 0;
    const struct sql_values said = VALUES(NUMBER(vm->rowid), NUMBER(contact->version),
                                          TEXT(contact->actual), TEXT(contact->detail));
#define IS_CURRENT " WHERE n = ?1 AND ?2 BETWEEN max(actual_version, 1) AND version"
    if (!sql_get_number(store, "SELECT actual <> ?3 OR detail <> ?4 FROM vms" IS_CURRENT, said,
                        &differs, err) ||
        !sql_run(store,
                 "UPDATE vms SET actual_version = ?2, actual = ?3, detail = ?4" IS_CURRENT
                 " AND (actual_version <> ?2 OR actual <> ?3 OR detail <> ?4)",
                 said, err))
        return false;
    if (!differs)
        return true;
    const enum event_type type = text_equal(contact->actual, "running")   ? EVENT_VM_STARTED
                                 : text_equal(contact->actual, "stopped") ? EVENT_VM_STOPPED
                                                                          : EVENT_VM_FAILED;
    if (type == EVENT_VM_STOPPED && !*contact->detail &&
        !store_note_sandbox_ended(store, vm, false, err))
        return false;
    json_t *detail = json_object();
    json_set_nonempty(detail, "reason", contact->detail);
    return store_record_vm(store, &(struct actor){.name = vm->name}, type, vm, detail, err);
}

json_t *store_vm_state(struct store *store, const struct holder *vm, struct error *err)
{
    AUTO_STRLIST struct strlist state = {0};
    if (!sql_get_texts(
            store,
            "SELECT json_object('epoch', ?1, 'spread_ms', min(?3, ?4 * (SELECT max(n) FROM vms)),"
            " 'version', version, 'id', id, 'name', name,"
            " 'user', user, 'wanted', wanted, 'acked', acked, 'life', wanted_version,"
            " 'witnessed', witnessed,"
            " 'policy', json_object('egress', egress, 'egress_hosts', json(egress_hosts),"
            "  'limits', json(limits), 'folders', json(folders), 'home', home,"
            "  'project', (SELECT project FROM users WHERE email = user)),"
            " 'devices', (SELECT json_group_array(json_object('id', devices.id, 'cuts', cuts,"
            "   'status', devices.state, 'stamp', block_stamp,"
            "   'allowed', json(iif(devices.state = 'active', 'true', 'false'))))"
            "  FROM devices WHERE devices.user = vms.user AND (devices.state <> 'revoked'"
            "   OR EXISTS (SELECT 1 FROM receipts WHERE device = devices.id AND vm_id = vms.id"
            "    AND receipts.state = 'waiting'))),"
            " 'revoked', (SELECT json_group_array(devices.id) FROM devices"
            "  WHERE devices.user = vms.user AND +devices.state = 'revoked'),"
            " 'end_sessions', (SELECT json_group_array(sessions.id) FROM sessions"
            "  WHERE vm_id = vms.id AND ended = 0 AND end_wanted))"
            " FROM vms WHERE n = ?2",
            VALUES(TEXT(store_epoch(store)), NUMBER(vm->rowid), NUMBER(LONGEST_SPREAD),
                   NUMBER(SPREAD_PER_VM)),
            &state, err))
        return NULL;
    return json_loads(state.items[0], 0, NULL);
}

bool store_vm_outline(struct store *store, const struct holder *vm, struct vm_outline *outline,
                      struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT version, ifnull(limits ->> ?, -1) FROM vms WHERE n = ?",
                   VALUES(TEXT(limit_kinds[LIMIT_IDLE].name), NUMBER(vm->rowid)));
    *outline = (struct vm_outline){0};
    if (sql_next(&rows))
        *outline = (struct vm_outline){sql_number(&rows, 0), sql_number(&rows, 1)};
    return sql_finish(&rows, err);
}

bool store_take_report(struct store *store, const struct holder *vm, int64_t seq, bool *is_new,
                       struct error *err)
{
    const bool fine = sql_run(store, "UPDATE vms SET acked = ?1 WHERE n = ?2 AND acked < ?1",
                              VALUES(NUMBER(seq), NUMBER(vm->rowid)), err);
    *is_new = fine && sql_changes(store) == 1;
    return fine;
}

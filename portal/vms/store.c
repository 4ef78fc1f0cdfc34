#include "portal/vms/store.h"

#include "api/model/limits.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/devices/receipts.h"
#include "portal/devices/store.h"
#include "portal/query/table.h"
#include "portal/sessions/store.h"
#include "portal/users/store.h"
#include "portal/vms/state.h"

/* After a restart, idle agents come back over a span that leaves each its handshake. */
#define SPREAD_PER_VM (SECOND / 250)
#define LONGEST_SPREAD (40 * SECOND)

/* SQL calls the state machine through these functions, so that its results can be filtered and
 * sorted. VM_FACTS are the first members of struct vm_facts. A test in SQL before a call never
 * changes the result: it only saves the call for most VMs. */
#define VM_FACTS                                                                                   \
    VM_IS_HEARD ", wanted, actual, actual_version >= wanted_version,"                              \
                " machine_aim, machine_reached, machine_error"
#define VM_ACTUAL                                                                                  \
    "iif(machine_error = '' AND actual_version >= wanted_version AND " VM_IS_HEARD ","             \
    " actual, vm_actual(" VM_FACTS "))"

static struct vm_facts facts_of(const struct sql_call *call)
{
    return (struct vm_facts){
        .in_contact = sql_argument_number(call, 0),
        .wanted = sql_argument_text(call, 1),
        .actual = sql_argument_text(call, 2),
        .report_is_current = sql_argument_number(call, 3),
        .machine_aim = sql_argument_text(call, 4),
        .machine_reached = sql_argument_number(call, 5),
        .machine_error = sql_argument_text(call, 6),
    };
}

static void call_actual(struct sql_call *call)
{
    const struct vm_facts vm = facts_of(call);
    sql_return_text(call, vm_actual(&vm));
}

static void call_detail(struct sql_call *call)
{
    const struct vm_facts vm = facts_of(call);
    sql_return_text(call, vm_fails_at_google(&vm) ? vm.machine_error : sql_argument_text(call, 7));
}

static void call_difference(struct sql_call *call)
{
    struct vm_facts vm = facts_of(call);
    vm.state = sql_argument_text(call, 7);
    vm.detail = sql_argument_text(call, 8);
    vm.machine_status = sql_argument_text(call, 9);
    vm.last_seen = sql_argument_number(call, 10);
    vm.now = sql_argument_number(call, 11);
    sql_return_text(call, vm_difference(&vm));
}

static void call_who_can_start(struct sql_call *call)
{
    sql_return_text(call, vm_who_can_start(sql_argument_text(call, 0), sql_argument_text(call, 1),
                                           sql_argument_number(call, 2)));
}

const struct sql_function vm_functions[] = {
    {"vm_actual", 7, call_actual},
    {"vm_detail", 8, call_detail},
    {"vm_difference", 12, call_difference},
    {"vm_who_can_start", 3, call_who_can_start},
    {0},
};

/* What an agent last said of a sandbox holds only while that is known to run. */
#define WHILE_RUNNING(name, otherwise)                                                             \
    .field = (name), .value = "iif(" VM_ACTUAL " = 'running', " name ", " otherwise ")"

static const struct column columns[] = {
    {"name", .folded = "name_key"},
    {"status", .value = CERTIFICATE_STATUS, CERTIFICATE_STATUS_CONDITIONS},
    {"actual", .value = VM_ACTUAL,
     CONDITIONS("failed",
                "(actual = 'failed' OR n IN (SELECT n FROM vms WHERE machine_error <> ''))"
                " AND " VM_ACTUAL " = 'failed'",
                "unknown",
                "(actual <> 'running' OR NOT (" VM_IS_HEARD ")) AND " VM_ACTUAL " = 'unknown'")},
    {"detail", .value = "iif(machine_error = '', detail, vm_detail(" VM_FACTS ", detail))"},
    {"difference",
     .value = "vm_difference(" VM_FACTS ", state, detail, machine_status, last_seen, now())"},
    {"who_can_start", .value = "iif(stop = '', '', vm_who_can_start(state, stop, security_stop))"},
    {"disk_state", .value = "iif(" VM_IS_HEARD ", disk_state, 'unknown')"},
    {"policy", .value = "iif(actual_version < version, 'pending', 'applied')"},
    {WHILE_RUNNING("in_force", "'{}'")},
    {WHILE_RUNNING("started", "0")},
    {WHILE_RUNNING("cpu_percent", "0")},
    {WHILE_RUNNING("memory_bytes", "0")},
    {"sessions", .value = OPEN_SESSIONS("vm_id", "vms")},
    {0},
};

const struct table vms_table = {
    &vms_resource,
    .rowid = "n",
    .columns = columns,
    /* A name is free again once its VM is revoked, and then means the latest VM to have it. */
    .named = "SELECT id FROM vms WHERE id = ?1 OR name_key = fold(?1)"
             " ORDER BY id = ?1 DESC, state = 'revoked', n DESC LIMIT min(?2, 1)",
};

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
    store_notify(store, id);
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

static bool read_wanted(struct store *store, const struct holder *vm, struct vm_wanted *wanted,
                        struct error *err)
{
    struct rows rows = sql_select(
        store, "SELECT wanted = 'running', stop = 'staff', security_stop FROM vms WHERE n = ?",
        VALUES(NUMBER(vm->rowid)));
    if (sql_next(&rows))
        *wanted = (struct vm_wanted){vm->status == STATUS_REVOKED, sql_number(&rows, 0),
                                     sql_number(&rows, 1), sql_number(&rows, 2)};
    return sql_finish(&rows, err);
}

static bool check_may_start(struct store *store, const struct holder *vm, struct vm_wanted wanted,
                            bool by_security, struct error *err)
{
    if (wanted.is_revoked) {
        error_set(err, ERROR_CONFLICT, "%s is revoked, and that is final", vm->name);
        return advise(err, "Add it again with 'sandbox-admin vms add'.");
    }
    if (wanted.stopped_by_security && !by_security) {
        error_set(err, ERROR_ROLE,
                  "%s was stopped by security or an admin, and only they can start it", vm->name);
        return advise(err, "'sandbox-admin vms show %s' says who stopped it. Ask them.", vm->name);
    }
    return store_check_not_blocked(store, vm->email, err);
}

/* `wanted_version` is the version that first carries the wanted state, so it stays as it is when
 * one stop takes over from another. */
static bool save_wanted(struct store *store, const struct change *change, const struct holder *vm,
                        enum vm_order order, struct vm_wanted wanted, struct error *err)
{
    const bool runs = wanted.is_running;
    return sql_run(store,
                   "UPDATE vms SET wanted = ?2, stop = ?3, stopped_by = ?4, stop_reason = ?5,"
                   " security_stop = ?6, concerns = concerns + ?7,"
                   " wanted_version = iif(wanted = ?2, wanted_version, version + 1) WHERE n = ?1",
                   VALUES(NUMBER(vm->rowid), TEXT(runs ? "running" : "stopped"),
                          TEXT(vm_stop_name(order)), TEXT(runs ? "" : change->by->name),
                          TEXT(runs ? "" : change->reason), NUMBER(wanted.stopped_by_security),
                          NUMBER(wanted.stopped_by_staff)),
                   err) &&
           (order != VM_REVOKE ||
            sql_run(store,
                    "UPDATE vms SET state = 'revoked', token_hash = '', last_device ="
                    " iif(state = 'active', " NEWEST_DEVICE ", last_device) WHERE n = ?",
                    VALUES(NUMBER(vm->rowid)), err));
}

static bool order_vm(struct store *store, const struct change *change, enum vm_order order,
                     bool *changed, struct error *err)
{
    const bool by_security = roles_permit(change->by->roles, PERMIT_STOP_VM);
    AUTO_HOLDER struct holder vm = {0};
    struct vm_wanted wanted = {0};
    if (!store_require_holder(store, HOLDER_VM, change->id, &vm, err) ||
        !read_wanted(store, &vm, &wanted, err) ||
        (order == VM_START && !check_may_start(store, &vm, wanted, by_security, err)))
        return false;
    *changed = vm_apply_order(&wanted, order, by_security);
    if (!*changed)
        return true;
    const enum event_type type = order == VM_START    ? EVENT_VM_START_WANTED
                                 : order == VM_REVOKE ? EVENT_VM_REVOKED
                                                      : EVENT_VM_STOP_WANTED;
    AUTO_JSON json_t *detail = change_detail(change);
    if (type == EVENT_VM_STOP_WANTED)
        json_set_text(detail, "stop", vm_stop_name(order));
    return save_wanted(store, change, &vm, order, wanted, err) &&
           store_alert_vm(store, vm.id, err) &&
           store_record_vm(store, change->by, type, &vm, json_incref(detail), err);
}

bool store_start_vm(struct store *store, const struct change *change, bool *changed,
                    struct error *err)
{
    return order_vm(store, change, VM_START, changed, err);
}

bool store_stop_vm(struct store *store, const struct change *change, bool *changed,
                   struct error *err)
{
    return order_vm(store, change, VM_STOP_BY_STAFF, changed, err);
}

bool store_stop_own_vm(struct store *store, const struct change *change, bool *changed,
                       struct error *err)
{
    return order_vm(store, change, VM_STOP_BY_OWNER, changed, err);
}

bool store_stop_idle_vm(struct store *store, const struct change *change, bool *changed,
                        struct error *err)
{
    return order_vm(store, change, VM_STOP_WHEN_IDLE, changed, err);
}

bool store_revoke_vm(struct store *store, const struct change *change, bool *changed,
                     struct error *err)
{
    return order_vm(store, change, VM_REVOKE, changed, err);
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

bool store_note_vm_contact(struct store *store, const struct holder *vm,
                           const struct vm_contact *contact, struct error *err)
{
    struct rows rows = sql_select(
        store, "SELECT lease, version, actual_version, actual, detail FROM vms WHERE n = ?",
        VALUES(NUMBER(vm->rowid)));
    if (!sql_next(&rows))
        return sql_finish(&rows, err);
    const int64_t lease =
        vm_lease_on_record(sql_number(&rows, 0), contact->lease, contact->holds_lease);
    /* An agent that has only just started has applied no version, so it cannot yet say what is
     * running. A sync that was overtaken by a later one says nothing new either. */
    const int64_t last_version = sql_number(&rows, 2);
    const bool is_current =
        contact->version >= GREATER(last_version, 1) && contact->version <= sql_number(&rows, 1);
    const bool differs =
        is_current && (!text_equal(contact->actual, sql_text(&rows, 3)) ||
                       !text_equal(sql_or_empty(contact->detail), sql_text(&rows, 4)));
    if (!sql_finish(&rows, err) ||
        !sql_run(store, "UPDATE vms SET last_seen = now(), lease = ? WHERE n = ?",
                 VALUES(NUMBER(lease), NUMBER(vm->rowid)), err))
        return false;
    if ((differs || (is_current && contact->version != last_version)) &&
        !sql_run(store, "UPDATE vms SET actual_version = ?, actual = ?, detail = ? WHERE n = ?",
                 VALUES(NUMBER(contact->version), TEXT(contact->actual), TEXT(contact->detail),
                        NUMBER(vm->rowid)),
                 err))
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

/* Once the VM has confirmed a revoked laptop's cut, the agent needs only the laptop's id. */
static bool add_devices(struct store *store, const struct holder *vm, json_t *state,
                        struct error *err)
{
    json_t *devices = json_array();
    json_t *revoked = json_array();
    json_object_set_new(state, "devices", devices);
    json_object_set_new(state, "revoked", revoked);
    struct rows rows = sql_select(
        store,
        "SELECT state = 'revoked', EXISTS (SELECT 1 FROM receipts WHERE device = devices.id"
        "  AND vm_id = ? AND receipts.state = 'waiting'),"
        " id, cuts, state AS status, block_stamp AS stamp FROM devices WHERE user = ?",
        VALUES(TEXT(vm->id), TEXT(vm->email)));
    while (sql_next(&rows)) {
        const bool is_revoked = sql_number(&rows, 0) != 0;
        if (is_revoked)
            json_array_append_new(revoked, json_string(sql_text(&rows, 2)));
        if (is_revoked && !sql_number(&rows, 1))
            continue;
        json_t *device = sql_object(&rows, 2);
        json_object_set_new(device, "allowed",
                            json_boolean(text_equal(json_text(device, "status"), "active")));
        json_array_append_new(devices, device);
    }
    return sql_finish(&rows, err);
}

json_t *store_vm_state(struct store *store, const struct holder *vm, struct error *err)
{
    struct rows rows =
        sql_select(store,
                   "SELECT (SELECT max(n) FROM vms), egress, egress_hosts, limits, folders, home,"
                   " (SELECT project FROM users WHERE email = user),"
                   " version, id, name, user, wanted, acked, wanted_version AS life, witnessed"
                   " FROM vms WHERE n = ?",
                   VALUES(NUMBER(vm->rowid)));
    AUTO_JSON json_t *state = json_pack("{ss}", "epoch", store_epoch(store));
    if (sql_next(&rows)) {
        const int64_t spread = SPREAD_PER_VM * sql_number(&rows, 0);
        json_object_set_new(state, "spread_ms", json_integer(LESSER(spread, LONGEST_SPREAD)));
        json_object_update_new(state, sql_object(&rows, 7));
        json_object_set_new(state, "policy",
                            json_pack("{ss so so so ss ss}", "egress", sql_text(&rows, 1),
                                      "egress_hosts", sql_json(&rows, 2), "limits",
                                      sql_json(&rows, 3), "folders", sql_json(&rows, 4), "home",
                                      sql_text(&rows, 5), "project", sql_text(&rows, 6)));
    }
    AUTO_STRLIST struct strlist ending = {0};
    if (!sql_finish(&rows, err) || !add_devices(store, vm, state, err) ||
        !sql_get_texts(store,
                       "SELECT id FROM sessions WHERE vm_id = ? AND ended = 0 AND end_wanted",
                       VALUES(TEXT(vm->id)), &ending, err))
        return NULL;
    json_object_set_new(state, "end_sessions", json_from_texts(&ending));
    return json_incref(state);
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

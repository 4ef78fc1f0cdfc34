#include "portal/vms/witness_store.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/backup/replay.h"
#include "portal/backup/restore_store.h"
#include "portal/db/sql.h"
#include "portal/query/list.h"
#include "portal/sessions/store.h"
#include "portal/users/blocking_store.h"
#include "portal/vms/store.h"

/* A statement goes with every cut, and a person can have many old laptops, so each is a short list.
 */
enum laptop_member {
    LAPTOP_ID,
    LAPTOP_NAME,
    LAPTOP_SERIAL,
    LAPTOP_STAMP, /* this and the next are there only for a hold */
    LAPTOP_WITH_OWNER,
};

/* It holds no reason, since what staff wrote about a person is not for their VM. */
static bool add_blocked_laptops(struct store *store, const char *owner, json_t *statement,
                                struct error *err)
{
    json_t *laptops = json_array();
    json_object_set_new(statement, "laptops", laptops);
    struct rows rows = sql_select(store,
                                  "SELECT id, name, serial, block_stamp, with_owner, state = 'held'"
                                  " FROM devices WHERE user = ? AND +state <> 'active'",
                                  VALUES(TEXT(owner)));
    while (sql_next(&rows)) {
        json_t *laptop = json_array();
        for (int member = LAPTOP_ID; member <= LAPTOP_SERIAL; member++)
            json_array_append_new(laptop, json_string(sql_text(&rows, member)));
        for (int member = LAPTOP_STAMP; member <= LAPTOP_WITH_OWNER && sql_number(&rows, 5);
             member++)
            json_array_append_new(laptop, json_integer(sql_number(&rows, member)));
        json_array_append_new(laptops, laptop);
    }
    return sql_finish(&rows, err);
}

static const char *text_of(const json_t *laptop, enum laptop_member member)
{
    return json_string_value(json_array_get(laptop, member));
}

static int64_t number_of(const json_t *laptop, enum laptop_member member)
{
    return json_integer_value(json_array_get(laptop, member));
}

json_t *store_witness_statement(struct store *store, const struct holder *vm, struct error *err)
{
    struct hash_chain head;
    if (!hash_chain_read(store, &head, err))
        return NULL;
    struct rows rows =
        sql_select(store,
                   "SELECT version, wanted_version, stop, egress, egress_source, egress_hosts,"
                   " folders, (SELECT state FROM users WHERE email = user), witnessed,"
                   " security_stop, address, home"
                   " FROM vms WHERE n = ?",
                   VALUES(NUMBER(vm->rowid)));
    AUTO_JSON json_t *statement =
        sql_next(&rows)
            ? json_pack("{sssssIsssIsIsIsssssssososssbssssssss}", "vm", vm->id, "epoch",
                        store_epoch(store), "seq", (json_int_t)head.seq, "hash", head.hash.text,
                        "time", (json_int_t)GREATER(store_now(store), sql_number(&rows, 8) + 1),
                        "version", (json_int_t)sql_number(&rows, 0), "life",
                        (json_int_t)sql_number(&rows, 1), "stop", sql_text(&rows, 2), "egress",
                        sql_text(&rows, 3), "egress_source", sql_text(&rows, 4), "egress_hosts",
                        json_loads(sql_text(&rows, 5), 0, NULL), "folders",
                        json_loads(sql_text(&rows, 6), 0, NULL), "owner", sql_text(&rows, 7),
                        "security_stop", sql_number(&rows, 9) != 0, "name", vm->name, "user",
                        vm->email, "address", sql_text(&rows, 10), "home", sql_text(&rows, 11))
            : NULL;
    return sql_finish(&rows, err) && add_blocked_laptops(store, vm->email, statement, err)
               ? json_incref(statement)
               : NULL;
}

/* An event from before the oldest one has been archived, which is no loss. */
bool store_statement_is_lost(struct store *store, const struct holder *vm, const json_t *statement,
                             bool *is_lost, struct error *err)
{
    int64_t lost = 0;
    const bool read = sql_get_number(
        store,
        "SELECT 1 FROM vms WHERE n = ?1 AND id = ?2 AND witnessed < ?3"
        " AND ?4 >= (SELECT min(seq) FROM events)"
        " AND NOT EXISTS (SELECT 1 FROM events WHERE seq = ?4 AND hash = ?5)",
        VALUES(NUMBER(vm->rowid), TEXT(json_text(statement, "vm")),
               NUMBER(json_number(statement, "time")), NUMBER(json_number(statement, "seq")),
               TEXT(json_text(statement, "hash"))),
        &lost, err);
    *is_lost = lost != 0;
    return read;
}

/* The statement is turned into the events that it implies, which are then replayed. */
struct applying {
    struct store *store;
    const struct holder *vm;
    const json_t *statement;
    json_t *events; /* as replay_note keeps them */
    bool owner_was_restored;
    bool was_stopped;
    struct error *err;
};

/* Takes the reference to the detail. `laptop` is NULL for an event about the VM or its owner. */
static void imply(const struct applying *applying, enum event_type type, const json_t *laptop,
                  json_t *detail)
{
    const struct holder *vm = applying->vm;
    json_set_text(detail, "vm", vm->id);
    AUTO_JSON json_t *event = json_pack(
        "{sssssssoso}", "type", event_kind(type)->name, "witness", vm->name, "user", vm->email,
        "time", json_from_time(json_number(applying->statement, "time")), "detail", detail);
    if (laptop) {
        json_set_text(event, "device", text_of(laptop, LAPTOP_ID));
    }
    json_set_text(event, "target", laptop ? text_of(laptop, LAPTOP_NAME) : vm->name);
    replay_note(applying->events, event);
}

/* What staff or the owner decided after the statement was made outranks it. */
static bool has_happened_since(const struct applying *applying, enum event_type type,
                               const char *target, bool *happened)
{
    int64_t found = 0;
    const bool read = sql_get_number(
        applying->store,
        "SELECT 1 FROM events WHERE time > ? AND type = ? AND body ->> 'target' = ? LIMIT 1",
        VALUES(NUMBER(json_number(applying->statement, "time")), TEXT(event_kind(type)->name),
               TEXT(target)),
        &found, applying->err);
    *happened = found != 0;
    return read;
}

static void imply_owner(const struct applying *applying)
{
    const char *status = json_text(applying->statement, "owner");
    if (!applying->owner_was_restored && !text_equal(status, "active"))
        imply(applying,
              text_equal(status, "offboarded") ? EVENT_USER_OFFBOARDED : EVENT_USER_SUSPENDED, NULL,
              json_object());
}

/* A revocation is final. A hold is made again unless the store knows of that block or a later one,
 * which it may since have released. */
static bool imply_laptop(const struct applying *applying, const json_t *laptop)
{
    int64_t known = 0;
    if (!sql_get_number(applying->store, "SELECT block_stamp FROM devices WHERE id = ?",
                        VALUES(TEXT(text_of(laptop, LAPTOP_ID))), &known, applying->err))
        return false;
    const bool revoked = !json_array_get(laptop, LAPTOP_STAMP);
    const bool with_owner = number_of(laptop, LAPTOP_WITH_OWNER) != 0;
    if (!revoked &&
        (known >= number_of(laptop, LAPTOP_STAMP) || (with_owner && applying->owner_was_restored)))
        return true;
    imply(applying, EVENT_DEVICE_ENROLLED, laptop,
          json_pack("{ss}", "serial", text_of(laptop, LAPTOP_SERIAL)));
    imply(applying, revoked ? EVENT_DEVICE_REVOKED : EVENT_DEVICE_HELD, laptop,
          json_pack("{ss*}", "reason", with_owner ? HELD_WITH_OWNER : NULL));
    return true;
}

static bool allows_folder(const json_t *statement, const json_t *folder)
{
    size_t i = 0;
    const json_t *stated = NULL;
    json_array_foreach (json_object_get(statement, "folders"), i, stated)
        if (text_equal(json_text(stated, "path"), json_text(folder, "path")))
            return json_flag(stated, "writable") || !json_flag(folder, "writable");
    return false;
}

static void imply_sandbox(const struct applying *applying, const json_t *row)
{
    const json_t *statement = applying->statement;
    const char *stop = json_text(statement, "stop");
    const bool is_stopped = json_flag(statement, "security_stop")
                                ? text_equal(json_text(row, "who_can_start"), "security")
                                : text_equal(json_text(row, "stop"), "staff");
    if (text_equal(stop, "staff") && !is_stopped)
        imply(applying, EVENT_VM_STOP_WANTED, NULL, json_pack("{ss}", "stop", stop));
    if (text_equal(json_text(statement, "egress_source"), "own") ||
        text_equal(json_text(row, "egress_source"), "own"))
        imply(applying, EVENT_VM_EGRESS_SET, NULL,
              json_pack("{sssO}", "level", json_text(statement, "egress"), "hosts",
                        json_object_get(statement, "egress_hosts")));
    size_t i = 0;
    const json_t *folder = NULL;
    json_array_foreach (json_object_get(row, "folders"), i, folder)
        if (!allows_folder(statement, folder))
            imply(applying, EVENT_VM_FOLDER_DISCONNECTED, NULL,
                  json_pack("{ss}", "path", json_text(folder, "path")));
}

static bool block_again(struct applying *applying, int64_t lease, json_t *made)
{
    const json_t *laptops = json_object_get(applying->statement, "laptops");
    AUTO_JSON json_t *row =
        store_row(applying->store, &(struct selection){.resource = &vms_resource}, applying->vm->id,
                  applying->err);
    if (!row)
        return false;
    imply_owner(applying);
    for (size_t i = 0; i < json_array_size(laptops); i++)
        if (!imply_laptop(applying, json_array_get(laptops, i)))
            return false;
    imply_sandbox(applying, row);
    if (!store_replay(applying->store, applying->events, lease, made, applying->err))
        return false;

    /* The agent refuses a laptop for as long as the portal's stamp is behind its own. */
    size_t i = 0;
    const json_t *laptop = NULL;
    json_array_foreach (laptops, i, laptop)
        if (!sql_run(
                applying->store,
                "UPDATE devices SET block_stamp = max(block_stamp, ?) WHERE id = ?",
                VALUES(NUMBER(number_of(laptop, LAPTOP_STAMP)), TEXT(text_of(laptop, LAPTOP_ID))),
                applying->err))
            return false;
    return true;
}

/* The agent's counters are ahead of the store's, and it would ignore lower ones as stale. A
 * sandbox that its owner had started again goes on running, unless it has been stopped since. */
static bool catch_up_with_agent(const struct applying *applying)
{
    struct store *store = applying->store;
    const json_t *statement = applying->statement;
    const struct holder *vm = applying->vm;
    const bool goes_on = !*json_text(statement, "stop") && !applying->was_stopped;
    AUTO_JSON json_t *latest = json_object();
    AUTO_JSON json_t *made = json_array();
    struct applying start = *applying;
    start.events = latest;
    if (goes_on)
        imply(&start, EVENT_VM_START_WANTED, NULL, json_object());
    return store_replay(store, latest, 0, made, applying->err) &&
           sql_run(store,
                   "UPDATE vms SET version = max(version, ?2), witnessed = ?3, wanted_version ="
                   " iif(?4 AND wanted = 'running', ?5, max(version, ?2) + 1) WHERE n = ?1",
                   VALUES(NUMBER(vm->rowid), NUMBER(json_number(statement, "version")),
                          NUMBER(json_number(statement, "time")), NUMBER(goes_on),
                          NUMBER(json_number(statement, "life"))),
                   applying->err) &&
           store_alert_vm(store, vm->id, applying->err);
}

static bool raise_alert(const struct applying *applying, const json_t *made)
{
    const struct holder *vm = applying->vm;
    json_t *detail =
        json_pack("{sosI}", "shown", json_from_time(json_number(applying->statement, "time")),
                  "changes", (json_int_t)json_array_size(made));
    return store_record_vm(applying->store, &(struct actor){.name = "portal"},
                           EVENT_PORTAL_ROLLED_BACK, vm, detail, applying->err);
}

/* A VM that the store lacks cannot serve again. As in a replay, it is put on record as revoked. */
static bool add_lost_vm(struct store *store, const json_t *statement, json_t *made,
                        struct error *err)
{
    AUTO_JSON json_t *latest = json_object();
    const struct holder vm = {.id = (char *)json_text(statement, "vm"),
                              .email = (char *)json_text(statement, "user"),
                              .name = (char *)json_text(statement, "name")};
    imply(&(struct applying){store, &vm, statement, .events = latest}, EVENT_VM_ADDED, NULL,
          json_pack("{ssss}", "at", json_text(statement, "address"), "home",
                    json_text(statement, "home")));
    return store_replay(store, latest, 0, made, err);
}

/* Every VM of a fleet will show the same loss. Only the first, and each that brings something back,
 * raises the alert. A restore has raised its own. */
bool store_apply_statement(struct store *store, const json_t *statement, int64_t lease,
                           struct error *err)
{
    AUTO_JSON json_t *events = json_object();
    AUTO_JSON json_t *made = json_array();
    AUTO_HOLDER struct holder holder = {0};
    const struct holder *vm = &holder;
    struct applying applying = {store, vm, statement, events, .err = err};
    bool is_new = false;
    return store_note_rollback(store, json_number(statement, "time"), &is_new, err) &&
           add_lost_vm(store, statement, made, err) &&
           store_require_holder(store, HOLDER_VM, json_text(statement, "vm"), &holder, err) &&
           has_happened_since(&applying, EVENT_USER_RESTORED, vm->email,
                              &applying.owner_was_restored) &&
           has_happened_since(&applying, EVENT_VM_STOP_WANTED, vm->name, &applying.was_stopped) &&
           store_close_lost_sessions(store, vm->id, err) && block_again(&applying, lease, made) &&
           catch_up_with_agent(&applying) &&
           ((!is_new && json_array_size(made) == 0) || raise_alert(&applying, made));
}

bool store_revoke_vm_again(struct store *store, const struct holder *vm, int64_t lease,
                           struct error *err)
{
    const struct actor portal = {.name = "portal"};
    const struct change change = {&portal, vm->id, "applied again from its agent's record",
                                  .lease = lease};
    bool changed = false;
    return store_revoke_vm(store, &change, &changed, err) &&
           store_record_vm(store, &portal, EVENT_PORTAL_ROLLED_BACK, vm,
                           json_pack("{si}", "changes", 1), err);
}

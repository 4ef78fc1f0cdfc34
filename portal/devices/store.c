#include "portal/devices/store.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/devices/receipts.h"
#include "portal/enrollment/store.h"
#include "portal/query/table.h"
#include "portal/users/store.h"
#include "portal/vms/store.h"

#include "portal/query/where.h"
#include "portal/sessions/store.h"
#include <stdlib.h>

/* A VM that is out of service may never report again. After a week the cut stops being an alarm on
 * the Overview, and is `unknown` instead of `unconfirmed`. */
#define WAITING_RECEIPTS "FROM receipts WHERE receipts.state = 'waiting'"
#define AWAITED_RECEIPTS                                                                           \
    WAITING_RECEIPTS " AND (receipts.started > now() - 7 * 86400000"                               \
                     " OR (SELECT vms.state FROM vms WHERE vms.id = vm_id) = 'active')"
#define DEVICE_CUT                                                                                 \
    "(CASE WHEN state = 'active' THEN 'none'"                                                      \
    " WHEN EXISTS (SELECT 1 " AWAITED_RECEIPTS " AND device = devices.id) THEN 'unconfirmed'"      \
    " WHEN EXISTS (SELECT 1 " WAITING_RECEIPTS " AND device = devices.id)"                         \
    " OR EXISTS (SELECT 1 FROM lost_periods WHERE " PERIOD_CONCERNS_DEVICE ") THEN 'unknown'"      \
    " ELSE 'confirmed' END)"

static const struct column columns[] = {
    {"name", .folded = "name_key"},
    {"model", .folded = "model_key"},
    {"serial", .folded = "serial_key"},
    {"user_name", .value = "(SELECT name FROM users WHERE email = user)"},
    {"status", .value = CERTIFICATE_STATUS, CERTIFICATE_STATUS_CONDITIONS},
    {"sessions", .value = OPEN_SESSIONS("device", "devices"),
     CONDITIONS(IF_POSITIVE,
                "id IN (SELECT device FROM sessions INDEXED BY sessions_open WHERE ended = 0)")},
    {"cut", .value = DEVICE_CUT,
     CONDITIONS("unconfirmed",
                "+state <> 'active' AND id IN (SELECT device " AWAITED_RECEIPTS ")")},
    {0},
};

const struct table devices_table = {
    &devices_resource,
    .rowid = "n",
    .columns = columns,
    .indexed = true,
    .shortlisted = true,
    /* An id wins, so that a laptop cannot shield another by taking its id as a name. */
    .named = "SELECT id FROM devices WHERE id = ?1 UNION ALL SELECT id FROM devices"
             " WHERE (name_key = fold(?1) OR serial_key = fold(?1)) AND fold(?1) <> ''"
             " AND NOT EXISTS (SELECT 1 FROM devices WHERE id = ?1) LIMIT ?2",
};

#define CONTACT_PRECISION (5 * SECOND)
#define SILENCE HOUR

static bool record(struct store *store, const struct actor *by, enum event_type type,
                   const struct holder *device, json_t *detail, struct error *err)
{
    return store_record(
        store, by,
        (struct event_draft){type, device->name, device->email, device->id, .detail = detail}, err);
}

bool store_enroll_device(struct store *store, const struct actor *by,
                         const struct enrolled_device *device, struct error *err)
{
    const struct laptop *laptop = &device->laptop;
    AUTO_HOLDER struct holder stored = {0};
    if (!sql_run(store,
                 "INSERT INTO devices (id, user, name, model, os, serial, state, enrolled,"
                 "  cert_expires, last_seen, last_address, name_key, model_key, serial_key)"
                 " VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'active', now(), ?7, now(), ?8,"
                 "  fold(?3), fold(?4), fold(?6))"
                 " ON CONFLICT (id) DO UPDATE SET os = ?5, cert_expires = max(cert_expires, ?7),"
                 "  last_seen = now(), last_address = ?8",
                 VALUES(TEXT(device->id), TEXT(device->user), TEXT(laptop->name),
                        TEXT(laptop->model), TEXT(laptop->os), TEXT(laptop->serial),
                        NUMBER(device->cert_expires), TEXT(by->address)),
                 err) ||
        !store_find_holder(store, HOLDER_DEVICE, device->id, &stored, err) ||
        !table_reindex(store, &devices_resource, stored.rowid, err) ||
        !store_alert_vms_of(store, device->user, err))
        return false;

    json_t *detail = json_object();
    json_set_nonempty(detail, "serial", laptop->serial);
    json_set_nonempty(detail, "reference", device->reference);
    json_set_nonempty(detail, "certificate", device->cert_serial);
    return record(store, by, EVENT_DEVICE_ENROLLED, &stored, detail, err);
}

static bool update_contact(struct store *store, const struct actor *by, const struct holder *device,
                           int64_t cert_expires, struct error *err)
{
    return sql_run(store,
                   "UPDATE devices SET last_seen = now(), last_address = ?,"
                   " cert_expires = max(cert_expires, ?) WHERE n = ?",
                   VALUES(TEXT(by->address), NUMBER(cert_expires), NUMBER(device->rowid)), err) &&
           (text_equal(by->address, device->last_address) ||
            table_reindex(store, &devices_resource, device->rowid, err));
}

bool store_renew_device(struct store *store, const struct actor *by, const struct holder *device,
                        int64_t cert_expires, const char *cert_serial, struct error *err)
{
    return update_contact(store, by, device, cert_expires, err) &&
           record(store, by, EVENT_DEVICE_RENEWED, device,
                  json_pack("{ss}", "certificate", cert_serial), err);
}

bool device_contact_needs_saving(const struct holder *device, const char *address, int64_t now)
{
    return llabs(now - device->last_seen) >= CONTACT_PRECISION ||
           !text_equal(address, device->last_address);
}

bool store_note_contact(struct store *store, const struct actor *by, const struct holder *device,
                        struct error *err)
{
    const bool moved = !text_equal(by->address, device->last_address);
    if (!update_contact(store, by, device, 0, err))
        return false;
    if (!moved && store_now(store) - device->last_seen < SILENCE)
        return true;
    return record(store, by, EVENT_DEVICE_SEEN, device,
                  moved ? json_pack("{ss}", "previous_address", device->last_address) : NULL, err);
}

bool store_note_refused_device(struct store *store, const char *id, const char *address,
                               int64_t time, struct error *err)
{
    return sql_run(store,
                   "UPDATE devices SET refused_at = ?1, refused_address = ?2"
                   " WHERE id = ?3 AND state <> 'active' AND refused_at <= ?1",
                   VALUES(NUMBER(time), TEXT(address), TEXT(id)), err);
}

static bool set_status(struct store *store, const struct change *change,
                       const struct holder *device, enum holder_status status, enum event_type type,
                       struct error *err)
{
    const bool blocks = status != STATUS_ACTIVE;
    return sql_run(store,
                   "UPDATE devices SET state = ?, blocked_at = ?, blocked_by = ?, reason = ?,"
                   " block_stamp = iif(?2, max(?2, block_stamp + 1), block_stamp),"
                   " with_owner = 0, refused_at = iif(?2, refused_at, 0),"
                   " refused_address = iif(?2, refused_address, '') WHERE n = ?5",
                   VALUES(TEXT(holder_status_name(status)), NUMBER(blocks ? store_now(store) : 0),
                          TEXT(blocks ? change->by->name : ""), TEXT(blocks ? change->reason : ""),
                          NUMBER(device->rowid)),
                   err) &&
           record(store, change->by, type, device, change_detail(change), err) &&
           store_alert_vms_of(store, device->email, err);
}

static bool block(struct store *store, const struct change *change, const struct holder *device,
                  enum holder_status status, enum event_type type, struct error *err)
{
    return set_status(store, change, device, status, type, err) &&
           store_order_cut(store, device, change->lease, err) &&
           store_void_invites(store, device->email, err) &&
           store_void_enrollments(store, change->by, device->email, err);
}

bool store_revoke_device(struct store *store, const struct change *change, bool *changed,
                         struct error *err)
{
    AUTO_HOLDER struct holder device = {0};
    if (!store_require_holder(store, HOLDER_DEVICE, change->id, &device, err))
        return false;
    *changed = device.status != STATUS_REVOKED;
    return !*changed || block(store, change, &device, STATUS_REVOKED, EVENT_DEVICE_REVOKED, err);
}

static bool is_held_by_another(const struct holder *device, const struct actor *by)
{
    return device->status == STATUS_HELD && !text_equal(device->blocked_by, by->name);
}

bool store_hold_device(struct store *store, const struct change *change, bool *changed,
                       struct error *err)
{
    AUTO_HOLDER struct holder device = {0};
    int64_t with_owner = 0;
    if (!store_require_holder(store, HOLDER_DEVICE, change->id, &device, err) ||
        !sql_get_number(store, "SELECT with_owner FROM devices WHERE n = ?",
                        VALUES(NUMBER(device.rowid)), &with_owner, err))
        return false;
    /* Security takes over a hold by helpdesk, which could otherwise release it. Anyone takes over
     * a suspension's, which would otherwise end when the owner is restored. */
    *changed = device.status == STATUS_ACTIVE || with_owner ||
               (is_held_by_another(&device, change->by) &&
                roles_permit(change->by->roles, PERMIT_RELEASE_ANY));
    return !*changed || block(store, change, &device, STATUS_HELD, EVENT_DEVICE_HELD, err);
}

bool store_release_device(struct store *store, const struct change *change, bool *changed,
                          struct error *err)
{
    AUTO_HOLDER struct holder device = {0};
    if (!store_require_holder(store, HOLDER_DEVICE, change->id, &device, err))
        return false;
    if (device.status == STATUS_REVOKED) {
        error_set(err, ERROR_CONFLICT, "%s is revoked, and that is final", device.name);
        return advise(err, "Let the laptop enroll again: 'sandbox-admin users invite %s'.",
                      device.email);
    }
    if ((is_held_by_another(&device, change->by) &&
         !roles_require(change->by->roles, PERMIT_RELEASE_ANY, err)) ||
        !store_check_not_blocked(store, device.email, err))
        return false;
    *changed = device.status == STATUS_HELD;
    return !*changed ||
           set_status(store, change, &device, STATUS_ACTIVE, EVENT_DEVICE_RELEASED, err);
}

bool store_other_devices(struct store *store, const char *id, int64_t limit, struct strlist *ids,
                         struct error *err)
{
    return sql_get_texts(store,
                         "SELECT id FROM devices WHERE id <> ?1 AND state <> 'revoked'"
                         " AND user = (SELECT user FROM devices WHERE id = ?1)"
                         " ORDER BY +last_seen DESC LIMIT ?2",
                         VALUES(TEXT(id), NUMBER(limit)), ids, err);
}

bool store_devices_of(struct store *store, const char *email, struct strlist *ids,
                      struct error *err)
{
    return sql_get_texts(store,
                         "SELECT id FROM devices WHERE user = ? AND +state <> 'revoked'"
                         " ORDER BY +last_seen DESC",
                         VALUES(TEXT(email)), ids, err);
}

static void note_address(json_t *seen, const char *address, int64_t time, int64_t since)
{
    json_t *entry = json_object_get(seen, address);
    if (!entry) {
        entry = json_pack("{sssososisb}", "address", address, "first_seen", json_from_time(time),
                          "last_seen", json_null(), "events", 0, "new", time >= since);
        json_object_set_new(seen, address, entry);
    }
    if (time < since)
        return;
    json_object_set_new(entry, "last_seen", json_from_time(time));
    json_object_set_new(entry, "events", json_integer(json_number(entry, "events") + 1));
}

json_t *store_addresses_of(struct store *store, const char *device_id, int64_t since,
                           struct error *err)
{
    AUTO_FREE char *of_device = filter_exact("device", device_id);
    AUTO_FILTER struct filter filter = {0};
    AUTO_WHERE struct where where = {0};
    if (!filter_parse(&filter, &events_resource, of_device, 0, err) ||
        !where_build(&where, store,
                     &(struct selection){&events_resource, &filter, .read_whole = true}, err))
        return NULL;
    buf_printf(&where.sql, " ORDER BY %s", where.rowid);

    AUTO_JSON json_t *seen = json_object();
    struct rows rows = where_select(store, "type, time, body ->> 'address'", &where);
    while (sql_next(&rows))
        if (*sql_text(&rows, 2) && event_comes_from_laptop(event_type_named(sql_text(&rows, 0))))
            note_address(seen, sql_text(&rows, 2), sql_number(&rows, 1), since);
    if (!sql_finish(&rows, err))
        return NULL;
    json_t *used = json_array();
    const char *address = NULL;
    json_t *entry = NULL;
    json_object_foreach (seen, address, entry)
        if (json_number(entry, "events"))
            json_array_append(used, entry);
    return used;
}

#include "portal/store/devices.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/store/enrollments.h"
#include "portal/store/events.h"
#include "portal/store/table.h"
#include "portal/store/users.h"

#define CONTACT_PRECISION (5 * SECOND)
#define SILENCE HOUR

static bool record(struct store *store, const struct actor *by, enum event_type type,
                   const struct holder *device, json_t *detail, struct error *err)
{
    return store_record(store, by,
                        (struct event_draft){type, device->name, device->email, device->id, detail},
                        err);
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
        !table_reindex(store, &devices_resource, stored.rowid, err))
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

bool device_contact_is_news(const struct holder *device, const char *address, int64_t now)
{
    return now - device->last_seen >= CONTACT_PRECISION ||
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

/* Whether the change would alter the device, or an error if it may not be made. */
static bool judge_change(const struct actor *by, const struct holder *device,
                         enum device_change change, bool *changes, struct error *err)
{
    const bool held_by_another =
        device->status == STATUS_HELD && !text_equal(device->blocked_by, by->name);
    if (change == DEVICE_REVOKE) {
        *changes = device->status != STATUS_REVOKED;
    } else if (change == DEVICE_HOLD) {
        /* Security takes over a hold by helpdesk, which could otherwise release it. */
        *changes = device->status == STATUS_ACTIVE ||
                   (held_by_another && roles_permit(by->roles, PERMIT_RELEASE_ANY));
    } else if (device->status == STATUS_REVOKED) {
        error_set(err, ERROR_CONFLICT, "%s is revoked, and that is final", device->name);
        return advise(err, "Let the laptop enroll again: 'sandbox-admin users invite %s'.",
                      device->email);
    } else {
        *changes = device->status == STATUS_HELD;
        return !held_by_another || roles_require(by->roles, PERMIT_RELEASE_ANY, err);
    }
    return true;
}

bool store_change_device(struct store *store, const struct actor *by, const char *id,
                         enum device_change change, const char *reason, bool *changed,
                         struct error *err)
{
    static const struct {
        enum holder_status status;
        enum event_type event;
    } results[] = {
        [DEVICE_REVOKE] = {STATUS_REVOKED, EVENT_DEVICE_REVOKED},
        [DEVICE_HOLD] = {STATUS_HELD, EVENT_DEVICE_HELD},
        [DEVICE_RELEASE] = {STATUS_ACTIVE, EVENT_DEVICE_RELEASED},
    };
    AUTO_HOLDER struct holder device = {0};
    if (!store_find_holder(store, HOLDER_DEVICE, id, &device, err))
        return false;
    if (device.kind == HOLDER_NONE) {
        error_set(err, ERROR_NOT_FOUND, "there is no device \"%s\"", id);
        return advise(err, "Find its id with 'sandbox-admin devices list'.");
    }
    if (!judge_change(by, &device, change, changed, err))
        return false;
    if (!*changed)
        return true;

    const bool blocks = change != DEVICE_RELEASE;
    if (!sql_run(store,
                 "UPDATE devices SET state = ?, blocked_at = ?, blocked_by = ?, reason = ?"
                 " WHERE n = ?",
                 VALUES(TEXT(holder_status_name(results[change].status)),
                        NUMBER(blocks ? store_now(store) : 0), TEXT(blocks ? by->name : ""),
                        TEXT(blocks ? reason : ""), NUMBER(device.rowid)),
                 err))
        return false;
    json_t *detail = json_object();
    json_set_nonempty(detail, "reason", reason);
    if (!record(store, by, results[change].event, &device, detail, err))
        return false;
    return !blocks || (store_void_invites(store, device.email, err) &&
                       store_void_enrollments(store, by, device.email, err));
}

static bool collect_ids(struct rows rows, struct strlist *ids, struct error *err)
{
    while (sql_next(&rows))
        strlist_add(ids, sql_text(&rows, 0));
    return sql_finish(&rows, err);
}

/* An id wins, so that a laptop cannot shield another by taking its id as a name. */
bool store_devices_named(struct store *store, const char *text, int64_t limit, struct strlist *ids,
                         struct error *err)
{
    return collect_ids(sql_select(store,
                                  "SELECT id FROM devices WHERE id = ?1 UNION ALL"
                                  " SELECT id FROM devices"
                                  " WHERE (name_key = fold(?1) OR serial_key = fold(?1))"
                                  "  AND fold(?1) <> ''"
                                  "  AND NOT EXISTS (SELECT 1 FROM devices WHERE id = ?1) LIMIT ?2",
                                  VALUES(TEXT(text), NUMBER(limit))),
                       ids, err);
}

bool store_devices_of(struct store *store, const char *email, int64_t limit, struct strlist *ids,
                      struct error *err)
{
    return collect_ids(sql_select(store,
                                  "SELECT id FROM devices WHERE user = ? AND state <> 'revoked'"
                                  " ORDER BY +last_seen DESC LIMIT ?",
                                  VALUES(TEXT(email), NUMBER(limit))),
                       ids, err);
}

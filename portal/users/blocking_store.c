#include "portal/users/blocking_store.h"

#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"
#include "portal/devices/store.h"
#include "portal/enrollment/store.h"
#include "portal/staff/store.h"
#include "portal/users/store.h"
#include "portal/vms/store.h"

static bool set_status(struct store *store, const struct change *change, enum user_status status,
                       struct error *err)
{
    static const enum event_type events[] = {[USER_ACTIVE] = EVENT_USER_RESTORED,
                                             [USER_SUSPENDED] = EVENT_USER_SUSPENDED,
                                             [USER_OFFBOARDED] = EVENT_USER_OFFBOARDED};
    const bool blocks = status != USER_ACTIVE;
    return sql_run(store,
                   "UPDATE users SET state = ?, blocked_at = ?, blocked_by = ? WHERE email = ?",
                   VALUES(TEXT(user_status_names[status]), NUMBER(blocks ? store_now(store) : 0),
                          TEXT(blocks ? change->by->name : ""), TEXT(change->id)),
                   err) &&
           store_record(store, change->by,
                        (struct event_draft){events[status], change->id, change->id,
                                             .detail = change_detail(change)},
                        err) &&
           store_alert_vms_of(store, change->id, err);
}

/* Applies a change to each of those rows. Its reason is `why`. The reason given for blocking the
 * person is not used, because helpdesk could read it on their laptops. */
static bool change_each(struct store *store, struct change change, const struct strlist *ids,
                        store_change_fn *how, const char *why, struct error *err)
{
    change.reason = why;
    for (size_t i = 0; i < ids->count; i++) {
        bool changed = false;
        change.id = ids->items[i];
        if (!how(store, &change, &changed, err))
            return false;
    }
    return true;
}

/* `select` takes the person's email. */
static bool change_laptops(struct store *store, const struct change *change, const char *select,
                           store_change_fn *how, const char *why, struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    return sql_get_texts(store, select, VALUES(TEXT(change->id)), &ids, err) &&
           change_each(store, *change, &ids, how, why, err);
}

static bool close_other_ways_in(struct store *store, const struct change *change, const char *why,
                                struct error *err)
{
    AUTO_STRLIST struct strlist admins = {0};
    return store_admins_of(store, change->id, &admins, err) &&
           change_each(store, *change, &admins, store_revoke_admin, why, err) &&
           store_void_invites(store, change->id, err) &&
           store_void_enrollments(store, change->by, change->id, err);
}

static bool hold_with_owner(struct store *store, const struct change *change, bool *changed,
                            struct error *err)
{
    return store_hold_device(store, change, changed, err) &&
           sql_run(store, "UPDATE devices SET with_owner = 1 WHERE id = ?",
                   VALUES(TEXT(change->id)), err);
}

bool store_suspend_user(struct store *store, const struct change *change, bool *changed,
                        struct error *err)
{
    static const char why[] = HELD_WITH_OWNER;
    enum user_status status = USER_ACTIVE;
    if (!store_user_status(store, change->id, &status, err))
        return false;
    *changed = status == USER_ACTIVE;
    return !*changed ||
           (set_status(store, change, USER_SUSPENDED, err) &&
            change_laptops(store, change,
                           "SELECT id FROM devices WHERE user = ? AND +state = 'active'",
                           hold_with_owner, why, err) &&
            close_other_ways_in(store, change, why, err));
}

bool store_offboard_user(struct store *store, const struct change *change, bool *changed,
                         struct error *err)
{
    static const char why[] = "owner offboarded";
    enum user_status status = USER_ACTIVE;
    AUTO_STRLIST struct strlist vms = {0};
    if (!store_user_status(store, change->id, &status, err))
        return false;
    *changed = status != USER_OFFBOARDED;
    return !*changed || (set_status(store, change, USER_OFFBOARDED, err) &&
                         change_laptops(store, change, "SELECT id FROM devices WHERE user = ?",
                                        store_revoke_device, why, err) &&
                         close_other_ways_in(store, change, why, err) &&
                         store_vms_of(store, change->id, &vms, err) &&
                         change_each(store, *change, &vms, store_stop_vm, why, err));
}

bool store_restore_user(struct store *store, const struct change *change, bool *changed,
                        struct error *err)
{
    enum user_status status = USER_ACTIVE;
    if (!store_user_status(store, change->id, &status, err))
        return false;
    *changed = status != USER_ACTIVE;
    return !*changed ||
           (set_status(store, change, USER_ACTIVE, err) &&
            change_laptops(store, change, "SELECT id FROM devices WHERE user = ? AND with_owner",
                           store_release_device, "owner restored", err));
}

bool store_devices_blocked_with(struct store *store, const char *email, struct strlist *ids,
                                struct error *err)
{
    return sql_get_texts(store,
                         "SELECT id FROM devices, users WHERE email = ?1 AND user = ?1"
                         " AND users.blocked_at > 0 AND devices.blocked_at >= users.blocked_at",
                         VALUES(TEXT(email)), ids, err);
}

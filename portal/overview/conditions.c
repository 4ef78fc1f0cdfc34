#include "portal/overview/conditions.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/restore_store.h"
#include "portal/db/reserve.h"
#include "portal/db/vitals.h"
#include "portal/metrics/tally.h"
#include "portal/vms/sandbox_store.h"

#include <inttypes.h>

#define LITTLE_ROOM (INT64_C(100) << 20)
#define WEBHOOK_LATE MINUTE

static enum condition_status from_error(struct condition *condition, enum condition_status status,
                                        const struct error *error)
{
    buf_add(&condition->detail, error->cause);
    buf_add(&condition->fix, error->next ? error->next : "");
    return status;
}

enum condition_status condition_unknown(struct condition *condition, const struct error *why)
{
    return from_error(condition, CONDITION_UNKNOWN, why);
}

static enum condition_status check_restore(struct condition *condition)
{
    AUTO_ERROR struct error err = {0};
    if (!store_check_not_waiting(condition->store, &err))
        return from_error(condition,
                          err.code == ERROR_RESTORE_PENDING ? CONDITION_FAILED : CONDITION_UNKNOWN,
                          &err);
    buf_add(&condition->detail, "the portal is not waiting after one");
    return CONDITION_OK;
}

static enum condition_status check_disk(struct condition *condition)
{
    AUTO_ERROR struct error err = {0};
    const int64_t reserve_mb = condition->portal->settings.disk_reserve_mb;
    struct disk_room room;
    if (!store_disk_room(condition->store, reserve_mb << 20, &room, &err))
        return condition_unknown(condition, &err);
    if (room.is_full) {
        buf_add(&condition->detail,
                "the portal's disk is full, so nobody can open a session or renew a certificate");
        buf_printf(&condition->fix,
                   "Free at least %" PRId64 " MiB on the portal's host. Never delete "
                   "portal.db-wal, which may hold acknowledged changes.",
                   reserve_mb + 4);
        return CONDITION_FAILED;
    }
    buf_printf(&condition->detail, "the portal's disk has %" PRId64 " MiB free", room.bytes >> 20);
    if (room.bytes >= LITTLE_ROOM)
        return CONDITION_OK;
    buf_add(&condition->fix, "Free some space on the portal's host. Once the disk is full, nobody "
                             "can open a session.");
    return CONDITION_WARNING;
}

static enum condition_status check_sandbox_disks(struct condition *condition)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist names = {0};
    if (!store_vms_short_of_disk(condition->store, &names, &err))
        return condition_unknown(condition, &err);
    if (names.count == 0) {
        buf_add(&condition->detail, "no VM that is in contact reports a full disk");
        return CONDITION_OK;
    }
    buf_printf(&condition->detail, "the disk is full on %s", names.items[0]);
    if (names.count > 1)
        buf_printf(&condition->detail, " and %zu more", names.count - 1);
    buf_add(&condition->fix, "Programs that write there are paused. See: vms list "
                             "disk_state:over_limit,host_full");
    return CONDITION_WARNING;
}

static enum condition_status check_store_file(struct condition *condition)
{
    AUTO_ERROR struct error err = {0};
    if (!store_check_in_place(condition->store, &err))
        return from_error(condition, CONDITION_FAILED, &err);
    buf_add(&condition->detail, "the file that the portal writes to is in its folder");
    return CONDITION_OK;
}

static enum condition_status check_authority(struct condition *condition)
{
    const int64_t now = store_now(condition->store);
    const int64_t end = certs_not_after(portal_keys(condition->portal)->serving.chain);
    buf_printf(&condition->detail, "the portal's authority %s %s", end > now ? "ends" : "ended",
               clock_relative(end, now).text);
    if (end - now >= AUTHORITY_NOTICE)
        return CONDITION_OK;
    buf_add(&condition->fix, "No certificate outlasts it. An admin must run 'sandbox-admin "
                             "authorities rotate', and then 'authorities retire'.");
    return end > now ? CONDITION_WARNING : CONDITION_FAILED;
}

static enum condition_status check_webhook(struct condition *condition)
{
    if (!*condition->portal->settings.webhook_url)
        return CONDITION_UNUSED;
    const int64_t now = store_now(condition->store);
    const int64_t since = tally_webhook_waiting_since();
    if (!since || now - since < WEBHOOK_LATE) {
        buf_add(&condition->detail, "no alert is overdue");
        return CONDITION_OK;
    }
    buf_printf(&condition->detail, "alerts are not reaching the webhook: one has waited for %s",
               clock_span_words(now - since).text);
    buf_add(&condition->fix, "The portal's log says why. Until that is mended, read the alerts in "
                             "the audit log.");
    return CONDITION_WARNING;
}

static const struct condition_kind {
    const char *name; /* part of the API, and the name of the check in `doctor` */
    const char *title;
    condition_check *check;
    enum permit permit; /* to see it */
    /* Optional: while it has failed nobody can connect, and `users diagnose` gives this cause. */
    const char *cause;
} kinds[] = {
    {"restore", "Wait after a restore", check_restore, PERMIT_NONE, "restore_pending"},
    {"disk", "Portal's disk", check_disk, PERMIT_NONE, "portal_disk_full"},
    {"sandbox_disks", "Sandboxes' disks", check_sandbox_disks, .permit = PERMIT_READ_VMS},
    {"store", "Store's file", check_store_file, .permit = PERMIT_NONE},
    {"authority", "Authority", check_authority, .permit = PERMIT_READ_AUDIT},
    {"webhook", "Webhook", check_webhook, .permit = PERMIT_READ_AUDIT},
    {"recovery_key", "Recovery key", check_recovery_key, .permit = PERMIT_READ_AUDIT},
};

static const char *const status_names[] = {[CONDITION_OK] = "ok",
                                           [CONDITION_WARNING] = "warning",
                                           [CONDITION_FAILED] = "failed",
                                           [CONDITION_UNKNOWN] = "unknown",
                                           [CONDITION_UNUSED] = ""};

static json_t *evaluate(const struct condition_kind *kind, const struct portal *portal,
                        struct store *store, enum condition_status *status)
{
    struct condition condition = {portal, .store = store};
    *status = kind->check(&condition);
    json_t *row =
        json_pack("{sssssssoso}", "name", kind->name, "title", kind->title, "status",
                  status_names[*status], "detail", json_from_text(buf_text(&condition.detail)),
                  "fix", json_from_text(buf_text(&condition.fix)));
    buf_free(&condition.detail);
    buf_free(&condition.fix);
    return row;
}

json_t *conditions_for_roles(const struct portal *portal, struct store *store, struct roles roles)
{
    json_t *rows = json_array();
    for (const struct condition_kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
        enum condition_status status = CONDITION_UNUSED;
        AUTO_JSON json_t *row =
            roles_permit(roles, kind->permit) ? evaluate(kind, portal, store, &status) : NULL;
        if (status != CONDITION_UNUSED)
            json_array_append(rows, row);
    }
    return rows;
}

json_t *conditions_first_blocking(const struct portal *portal, struct store *store)
{
    AUTO_JSON json_t *unknown = NULL;
    for (const struct condition_kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
        enum condition_status status = CONDITION_UNUSED;
        AUTO_JSON json_t *row = kind->cause ? evaluate(kind, portal, store, &status) : NULL;
        if (status == CONDITION_FAILED) {
            json_set_text(row, "cause", kind->cause);
            return json_incref(row);
        }
        if (status == CONDITION_UNKNOWN && !unknown)
            json_keep(&unknown, row);
    }
    return json_incref(unknown);
}

void conditions_list_names(struct strlist *names, struct strlist *causes)
{
    for (const struct condition_kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
        strlist_add(names, kind->name);
        if (kind->cause)
            strlist_add(causes, kind->cause);
    }
}

#include "portal/devices/receipts.h"

#include "api/model/gap.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/backup/lost_periods.h"
#include "portal/db/lease_fence.h"
#include "portal/devices/store.h"
#include "portal/query/table.h"
#include "portal/vms/store.h"

#define RECEIPT_STATUS                                                                             \
    "(CASE WHEN state <> 'waiting' OR NOT (" RECEIPT_IS_OVERDUE ") THEN state"                     \
    " WHEN locked_by THEN 'unreachable' ELSE 'unbounded' END)"

/* Times are shown in whole seconds, and a bound must be rounded up. */
#define RECEIPT_LOCKED_BY                                                                          \
    "iif(state = 'waiting' AND locked_by, (locked_by + " RECEIPT_SHIFT " + 999) / 1000 * 1000, 0)"

const struct table receipts_table = {
    &receipts_resource,
    .rowid = "n",
    .columns =
        COLUMNS({"status", .value = RECEIPT_STATUS}, {"locked_by", .value = RECEIPT_LOCKED_BY}),
};

#define WAIT_WITHOUT_LEASE (5 * SECOND)

#define STARTED "(started + clock_jump(boot, booted))"

#define INSERT_LINES                                                                               \
    "INSERT INTO receipts (device, cuts, vm_id, vm, state, started, locked_by, deadline, boot,"    \
    " booted) SELECT devices.id, cuts, vms.id, vms.name, "

/* Sessions can be missing from the store, so a laptop may have been on a VM if it ever asked for
 * an SSH certificate, or if the record of that may be lost. */
#define DEVICE_MAY_HAVE_BEEN_THERE                                                                 \
    DEVICE_IS_AS_OLD_AS("vms.last_device")                                                         \
    " AND (EXISTS (SELECT 1 FROM tries WHERE device = ?1 AND stage = 'ssh')"                       \
    "  OR EXISTS (SELECT 1 FROM lost_periods)"                                                     \
    "  OR EXISTS (SELECT 1 FROM sessions WHERE device = ?1 AND vm_id = vms.id)"                    \
    "  OR EXISTS (SELECT 1 FROM receipts WHERE device = ?1 AND vm_id = vms.id"                     \
    "   AND receipts.state = 'waiting'))"

/* Nothing can be running on a VM that never joined, or whose agent has confirmed the stop that is
 * still wanted. A revoked VM is listed only if the laptop can still have programs there.
 *
 * A VM that is out of reach may hold the longest lease on record for it or today's (?2), counted
 * from the fence (?3). A thousandth is added, for a VM whose clock runs slow. */
bool store_order_cut(struct store *store, const struct holder *device, int64_t lease,
                     struct error *err)
{
    const int64_t fenced = lease_fence_raise(store, device->email) + CLOCK_NOISE;
    return sql_run(store, "UPDATE devices SET cuts = cuts + 1 WHERE n = ?",
                   VALUES(NUMBER(device->rowid)), err) &&
           sql_run(
               store,
               INSERT_LINES
               "iif((vms.state = 'pending' AND NOT last_device) OR (" VM_IS_STOPPED "),"
               "  'stopped', 'waiting'),"
               " now(), iif(bound, ?3 + bound, 0), ?3 + iif(bound, bound, ?4), boot(), booted()"
               " FROM devices JOIN (SELECT *, iif(?2 = 0 OR lease = 0, 0,"
               "  max(lease, ?2) * 1001 / 1000) AS bound FROM vms) AS vms USING (user)"
               " WHERE devices.id = ?1 AND (vms.state <> 'revoked'"
               "  OR (NOT (" VM_IS_STOPPED ") AND " DEVICE_MAY_HAVE_BEEN_THERE "))",
               VALUES(TEXT(device->id), NUMBER(lease), NUMBER(fenced), NUMBER(WAIT_WITHOUT_LEASE)),
               err);
}

bool store_add_vm_to_receipts(struct store *store, const struct holder *vm, int64_t added,
                              struct error *err)
{
    return sql_run(store,
                   INSERT_LINES "'waiting', now(), 0, 0, boot(), booted()"
                                " FROM vms JOIN devices USING (user) WHERE vms.n = ?"
                                " AND (devices.state = 'held' OR blocked_at >= max(?, 1))",
                   VALUES(NUMBER(vm->rowid), NUMBER(added)), err);
}

bool store_note_overdue_cuts(struct store *store, struct error *err)
{
    return sql_run(store,
                   "UPDATE receipts INDEXED BY receipts_unconfirmed SET deadline = 0,"
                   " locked_by = locked_by + iif(locked_by AND boot <> boot(), " RECEIPT_SHIFT
                   ", 0) WHERE state = 'waiting' AND deadline AND " RECEIPT_IS_OVERDUE,
                   NO_VALUES, err);
}

bool store_note_sandbox_ended(struct store *store, const struct holder *vm, bool is_final,
                              struct error *err)
{
#define OF_VM " WHERE vm_id = ?1 AND device IN (SELECT id FROM devices WHERE user = ?2)"
    const struct sql_values values = VALUES(TEXT(vm->id), TEXT(vm->email));
    return sql_run(store, "UPDATE receipts SET others = 0" OF_VM " AND others", values, err) &&
           (!is_final ||
            sql_run(store,
                    "UPDATE receipts SET state = 'stopped',"
                    " milliseconds = max(now() - " STARTED ", 1)" OF_VM " AND state = 'waiting'",
                    values, err));
}

bool store_confirm_cut(struct store *store, const struct holder *vm, const struct holder *device,
                       const struct cut_report *report, struct error *err)
{
    int64_t since = 0;
    const struct sql_values values =
        VALUES(TEXT(device->id), TEXT(vm->id), NUMBER(report->cuts), NUMBER(report->sessions),
               NUMBER(report->processes), NUMBER(report->others));
#define UNCONFIRMED " WHERE device = ?1 AND vm_id = ?2 AND cuts <= ?3 AND state = 'waiting'"
    if (!sql_get_number(store, "SELECT min(" STARTED ") FROM receipts" UNCONFIRMED,
                        (struct sql_values){values.items, 3}, &since, err) ||
        !sql_run(store,
                 "UPDATE receipts SET state = 'confirmed', sessions = ?4, processes = ?5,"
                 " others = ?6,"
                 " milliseconds = max(now() - " STARTED ", 0)" UNCONFIRMED,
                 values, err))
        return false;
    if (!since)
        return true;
    json_t *detail = json_pack("{sIsIsIss}", "sessions", (json_int_t)report->sessions, "processes",
                               (json_int_t)report->processes, "milliseconds",
                               (json_int_t)GREATER(store_now(store) - since, 0), "vm", vm->id);
    return store_record(store, &(struct actor){.name = vm->name},
                        (struct event_draft){EVENT_DEVICE_CUT, device->name, device->email,
                                             device->id, .detail = detail},
                        err);
}

bool store_awaits_confirmation(struct store *store, const struct holder *vm, int64_t lease,
                               bool *awaits, struct error *err)
{
    int64_t found = 0;
    const bool read = sql_get_number(
        store,
        "SELECT actual_version < version OR EXISTS (SELECT 1 FROM devices, receipts"
        "  WHERE devices.user = vms.user AND device = devices.id AND vm_id = vms.id"
        "  AND receipts.state = 'waiting')"
        " OR EXISTS (SELECT 1 FROM sessions WHERE vm_id = vms.id AND ended = 0 AND end_wanted)"
        " OR (lease <> 0 AND (?2 = 0 OR ?2 > lease)) FROM vms WHERE n = ?1",
        VALUES(NUMBER(vm->rowid), NUMBER(lease)), &found, err);
    *awaits = found != 0;
    return read;
}

static void add_gaps_of_line(json_t *gaps, const json_t *line, bool others_run)
{
    const char *vm = json_text(line, "vm");
    const char *status = json_text(line, "status");
    if (text_equal(status, "stopped"))
        return;
    if (!text_equal(status, "confirmed"))
        gap_add(gaps, (struct gap){GAP_VM_UNCONFIRMED, vm, .since = json_time(line, "started")},
                "%s has not confirmed, so the laptop's programs may still run there.", vm);
    else if (others_run)
        gap_add(gaps, (struct gap){GAP_OTHER_LAPTOPS, .subject = vm},
                "Work that it left in another laptop's tmux or shell on %s may still run.", vm);
    gap_add(gaps, (struct gap){GAP_FILES, .subject = vm},
            "Files on %s that the laptop changed or read were not checked; they are kept.", vm);
}

/* Where the VM did not count other laptops' programs, any other laptop of the owner's may have
 * some. */
#define OTHERS_RUN                                                                                 \
    "iif(others >= 0, others, EXISTS (SELECT 1 FROM devices WHERE user = ?2 AND id <> ?1))"

bool store_add_receipt(struct store *store, json_t *device, struct error *err)
{
    const char *id = json_text(device, "id");
    const struct table *table = &receipts_table;
    AUTO_BUF struct buf sql = {0};
    buf_add(&sql, "SELECT " OTHERS_RUN ", (SELECT state <> 'active' FROM vms WHERE id = vm_id), ");
    table_add_columns(table, &sql);
    buf_add(&sql, " FROM receipts WHERE device = ?1"
                  " AND cuts = (SELECT cuts FROM devices WHERE id = ?1) ORDER BY vm");
    json_t *lines = json_array();
    json_t *gaps = json_array();
    json_object_set_new(device, "receipt", lines);
    json_object_set_new(device, "not_known", gaps);
    struct rows rows =
        sql_select(store, buf_text(&sql), VALUES(TEXT(id), TEXT(json_text(device, "user"))));
    while (sql_next(&rows)) {
        json_t *line = table_read_row(table, &rows, 2);
        json_object_set_new(line, "out_of_service", json_boolean(sql_number(&rows, 1)));
        add_gaps_of_line(gaps, line, sql_number(&rows, 0) != 0);
        json_array_append_new(lines, line);
    }
    return sql_finish(&rows, err) && store_add_unknown_vms(store, id, gaps, err);
}

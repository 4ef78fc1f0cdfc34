#include "portal/store/receipts.h"

#include "base/clock.h"
#include "portal/store/events.h"
#include "portal/store/table.h"

/* An agent's lease runs from the sending of a sync that was answered with the device allowed, and
 * so from before this change was committed. The margin is for the time until that commit. */
#define COMMIT_MARGIN (SECOND / 2)
#define WAIT_WITHOUT_LEASE (5 * SECOND)

#define STARTED "(started + clock_jump(boot, booted))"

/* Nothing can be running on a VM that never joined, or whose agent has confirmed the stop that is
 * still wanted. A revoked VM can confirm nothing more, so it is listed only if this device was ever
 * on it and it was not stopped first. A VM that is out of reach may hold the lease that it last
 * spoke of (-1 for none) or today's (?3), so the longer of the two counts. */
bool store_order_cut(struct store *store, const struct holder *device, int64_t lease,
                     struct error *err)
{
    return sql_run(store, "UPDATE devices SET cuts = cuts + 1 WHERE n = ?",
                   VALUES(NUMBER(device->rowid)), err) &&
           sql_run(store,
                   "INSERT INTO receipts (device, cuts, vm_id, vm, state, started, locked_by,"
                   "  deadline, boot, booted)"
                   " SELECT ?1, (SELECT cuts FROM devices WHERE id = ?1), id, name,"
                   "  iif(state = 'pending' OR (" VM_IS_STOPPED "), 'stopped', 'waiting'),"
                   "  now(), iif(bound, now() + bound + ?4, 0), now() + iif(bound, bound + ?4, ?5),"
                   "  boot(), ?6"
                   " FROM (SELECT *, iif(?3 = 0 OR lease = 0, 0, max(lease, ?3)) AS bound"
                   "       FROM vms WHERE user = ?2) AS vms"
                   " WHERE state <> 'revoked' OR (NOT (" VM_IS_STOPPED ") AND EXISTS"
                   "  (SELECT 1 FROM sessions WHERE device = ?1 AND vm_id = vms.id))",
                   VALUES(TEXT(device->id), TEXT(device->email), NUMBER(lease),
                          NUMBER(COMMIT_MARGIN), NUMBER(WAIT_WITHOUT_LEASE),
                          NUMBER(store_booted(store))),
                   err);
}

bool store_confirm_cut(struct store *store, const struct holder *vm, const struct holder *device,
                       const struct cut_report *report, struct error *err)
{
    int64_t since = 0;
    const struct sql_values values = VALUES(TEXT(device->id), TEXT(vm->id), NUMBER(report->cuts),
                                            NUMBER(report->sessions), NUMBER(report->processes));
#define UNCONFIRMED " WHERE device = ?1 AND vm_id = ?2 AND cuts <= ?3 AND state = 'waiting'"
    if (!sql_get_number(store, "SELECT min(" STARTED ") FROM receipts" UNCONFIRMED,
                        (struct sql_values){values.items, 3}, &since, err) ||
        !sql_run(store,
                 "UPDATE receipts SET state = 'confirmed', sessions = ?4, processes = ?5,"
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

bool store_awaits_word_of(struct store *store, const struct holder *vm, bool *awaits,
                          struct error *err)
{
    int64_t found = 0;
    const bool read = sql_get_number(
        store,
        "SELECT actual_version < version OR EXISTS (SELECT 1 FROM devices, receipts"
        "  WHERE devices.user = vms.user AND device = devices.id AND vm_id = vms.id"
        "  AND receipts.state = 'waiting')"
        " OR EXISTS (SELECT 1 FROM sessions WHERE vm_id = vms.id AND ended = 0 AND end_wanted)"
        " FROM vms WHERE n = ?",
        VALUES(NUMBER(vm->rowid)), &found, err);
    *awaits = found != 0;
    return read;
}

json_t *store_receipt(struct store *store, const char *device_id, struct error *err)
{
    const struct table *table = table_of(&receipts_resource);
    AUTO_BUF struct buf sql = {0};
    buf_add(&sql, "SELECT ");
    table_add_columns(table, &sql);
    buf_add(&sql, " FROM receipts WHERE device = ?1"
                  " AND cuts = (SELECT cuts FROM devices WHERE id = ?1) ORDER BY vm");
    AUTO_JSON json_t *lines = json_array();
    struct rows rows = sql_select(store, buf_text(&sql), VALUES(TEXT(device_id)));
    while (sql_next(&rows))
        json_array_append_new(lines, table_read_row(table, &rows, 0));
    return sql_finish(&rows, err) ? json_incref(lines) : NULL;
}

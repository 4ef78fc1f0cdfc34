#include "portal/sessions/store.h"

#include "base/clock.h"
#include "portal/audit/store.h"
#include "portal/query/table.h"
#include "portal/vms/set_aside.h"
#include "portal/vms/store.h"

/* A restore closes every session, but only its VM can say whether one has really ended. */
#define SESSION_STATUS                                                                             \
    "(CASE WHEN end_reason = '" END_BY_RESTORE "'"                                                 \
    " AND (SELECT actual_version FROM vms WHERE vms.id = vm_id) = 0 THEN 'unknown'"                \
    " WHEN ended THEN 'closed'"                                                                    \
    " WHEN NOT (SELECT " VM_IS_HEARD " FROM vms WHERE vms.id = vm_id) THEN 'unknown'"              \
    " WHEN end_wanted THEN 'ending' ELSE 'open' END)"

const struct table sessions_table = {
    &sessions_resource,
    .rowid = "n",
    .indexed = true,
    .is_pruned = true,
    .named = "SELECT id FROM sessions WHERE id = ?1 LIMIT ?2",
    .columns = COLUMNS({"status", .value = SESSION_STATUS,
                        CONDITIONS("open", "ended = 0 AND " SESSION_STATUS " = 'open'")}),
};

bool store_record_ssh(struct store *store, const struct actor *by, enum event_type type,
                      const struct holder *vm, const struct holder *device, json_t *detail,
                      struct error *err)
{
    AUTO_FREE char *target = xasprintf("%s → %s", device->name, vm->name);
    json_set_text(detail, "vm", vm->id);
    return store_record(
        store, by, (struct event_draft){type, target, device->email, device->id, .detail = detail},
        err);
}

struct reporting {
    struct store *store;
    const struct holder *vm;
    const struct holder *device;
    const struct session_report *report;
    struct error *err;
};

static bool record(const struct reporting *reporting, enum event_type type, json_t *detail)
{
    const struct actor person = {reporting->device->email, .address = reporting->report->address};
    json_set_text(detail, "session", reporting->report->id);
    return store_record_ssh(reporting->store, &person, type, reporting->vm, reporting->device,
                            detail, reporting->err);
}

static bool open_if_new(const struct reporting *reporting)
{
    const struct session_report *report = reporting->report;
    struct store *store = reporting->store;
    if (!sql_run(store,
                 "INSERT INTO sessions (id, user, device, device_name, vm_id, vm, address,"
                 " certificate, started) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                 VALUES(TEXT(report->id), TEXT(reporting->device->email),
                        TEXT(reporting->device->id), TEXT(reporting->device->name),
                        TEXT(reporting->vm->id), TEXT(reporting->vm->name), TEXT(report->address),
                        TEXT(report->certificate), NUMBER(report->started)),
                 reporting->err))
        return false;
    if (sql_changes(store) == 0)
        return true;
    if (!table_reindex(store, &sessions_resource, sql_last_rowid(store), reporting->err))
        return false;
    json_t *detail = json_pack("{ss}", "certificate", report->certificate);
    if (store_now(store) - report->started > MINUTE) /* it was spooled while the portal was away */
        json_object_set_new(detail, "started", json_from_time(report->started));
    return record(reporting, EVENT_SESSION_OPENED, detail);
}

/* Bytes that have raised one alert do not count towards the next. */
static bool check_outflow(const struct reporting *reporting, int64_t limit)
{
#define RECENT " WHERE device = ? AND (ended = 0 OR ended > now() - ?)"
    const struct sql_values recent = VALUES(TEXT(reporting->device->id), NUMBER(HOUR));
    int64_t bytes = 0;
    if (!sql_get_number(reporting->store,
                        "SELECT total(bytes_out - bytes_alerted) FROM sessions" RECENT, recent,
                        &bytes, reporting->err))
        return false;
    return bytes <= limit ||
           (sql_run(reporting->store, "UPDATE sessions SET bytes_alerted = bytes_out" RECENT,
                    recent, reporting->err) &&
            store_note_concern(reporting->store, reporting->vm->id, reporting->err) &&
            record(reporting, EVENT_SESSION_OUTFLOW,
                   json_pack("{sI}", "bytes_out", (json_int_t)bytes)));
}

bool store_report_session(struct store *store, const struct holder *vm, const struct holder *device,
                          const struct session_report *report, int64_t outflow_limit,
                          struct error *err)
{
    const struct reporting reporting = {store, vm, device, report, err};
    if (!open_if_new(&reporting) ||
        !sql_run(store,
                 "UPDATE sessions SET bytes_in = max(bytes_in, ?), bytes_out = max(bytes_out, ?),"
                 " ended = ?, end_reason = ? WHERE id = ? AND vm_id = ?"
                 " AND (ended = 0 OR end_reason = '" END_BY_RESTORE "')",
                 VALUES(NUMBER(report->bytes_in), NUMBER(report->bytes_out), NUMBER(report->ended),
                        TEXT(report->end_reason), TEXT(report->id), TEXT(vm->id)),
                 err))
        return false;
    if (sql_changes(store) == 0)
        return true;
    if (outflow_limit && !check_outflow(&reporting, outflow_limit))
        return false;
    return !report->ended || record(&reporting, EVENT_SESSION_CLOSED,
                                    json_pack("{sssIsI}", "reason", report->end_reason, "bytes_in",
                                              (json_int_t)report->bytes_in, "bytes_out",
                                              (json_int_t)report->bytes_out));
}

bool store_end_session(struct store *store, const struct change *change, bool *changed,
                       struct error *err)
{
    AUTO_HOLDER struct holder vm = {0};
    AUTO_HOLDER struct holder device = {0};
    struct rows rows = sql_select(store,
                                  "UPDATE sessions SET end_wanted = 1 WHERE id = ? AND ended = 0"
                                  " AND NOT end_wanted RETURNING vm_id, device",
                                  VALUES(TEXT(change->id)));
    *changed = sql_next(&rows);
    AUTO_FREE char *vm_id = *changed ? xstrdup(sql_text(&rows, 0)) : NULL;
    AUTO_FREE char *device_id = *changed ? xstrdup(sql_text(&rows, 1)) : NULL;
    if (!sql_finish(&rows, err))
        return false;
    if (!*changed)
        return true;
    if (!store_require_holder(store, HOLDER_VM, vm_id, &vm, err) ||
        !store_require_holder(store, HOLDER_DEVICE, device_id, &device, err) ||
        !store_note_concern(store, vm_id, err) || !store_alert_vm(store, vm_id, err))
        return false;
    json_t *detail = change_detail(change);
    json_set_text(detail, "session", change->id);
    return store_record_ssh(store, change->by, EVENT_SESSION_END_WANTED, &vm, &device, detail, err);
}

bool store_close_lost_sessions(struct store *store, const char *vm_id, struct error *err)
{
    return sql_run(store,
                   "UPDATE sessions SET ended = now(), end_reason = '" END_BY_RESTORE "'"
                   " WHERE vm_id = ? AND ended = 0",
                   VALUES(TEXT(vm_id)), err);
}

bool store_open_sessions_of(struct store *store, const char *device_id, struct strlist *ids,
                            struct error *err)
{
    return sql_get_texts(store, "SELECT id FROM sessions WHERE device = ? AND ended = 0",
                         VALUES(TEXT(device_id)), ids, err);
}

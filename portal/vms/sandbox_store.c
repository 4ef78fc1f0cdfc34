#include "portal/vms/sandbox_store.h"

#include "api/model/unlisted_hosts.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"
#include "portal/query/table.h"
#include "portal/vms/store.h"

const struct table hosts_table = {&hosts_resource, .rowid = "n", .has_gaps = true};

bool store_set_sandbox(struct store *store, const struct actor *by, const struct holder *vm,
                       const json_t *row, enum event_type type, json_t *detail, struct error *err)
{
    AUTO_JSON json_t *taken = detail;
    AUTO_FREE char *text = json_encode(row);
    return sql_run(
               store,
               "UPDATE vms SET egress = ?1 ->> 'egress', egress_source = ?1 ->> 'egress_source',"
               " egress_hosts = ?1 -> 'egress_hosts', limits = ?1 -> 'limits',"
               " folders = ?1 -> 'folders' WHERE n = ?2",
               VALUES(TEXT(text), NUMBER(vm->rowid)), err) &&
           store_alert_vm(store, vm->id, err) &&
           store_record_vm(store, by, type, vm, json_incref(taken), err);
}

bool store_follow_default_egress(struct store *store, const char *vm_id, const char *level,
                                 struct error *err)
{
    return sql_run(store,
                   "UPDATE vms SET egress = ?1 WHERE id = ?2 AND egress_source = 'default'"
                   " AND egress <> ?1",
                   VALUES(TEXT(level), TEXT(vm_id)), err);
}

/* A stopped sandbox keeps its files, and so their size, unless it is ephemeral. */
bool store_note_sandbox_facts(struct store *store, const struct holder *vm,
                              const struct sandbox_facts *facts, struct error *err)
{
#define FACT_COLUMNS "(in_force, started, cpu_percent, memory_bytes, disk_bytes)"
#define FACTS                                                                                      \
    "(?3, ?4, ?5, ?6, iif(?7 >= 0, ?7, iif(home = 'ephemeral' AND actual = 'stopped', 0, "         \
    "disk_bytes)))"
    AUTO_FREE char *in_force = facts->in_force ? json_encode(facts->in_force) : xstrdup("{}");
    return sql_run(store, "UPDATE vms SET disk_state = ?1 WHERE n = ?2 AND disk_state <> ?1",
                   VALUES(TEXT(facts->disk_state), NUMBER(vm->rowid)), err) &&
           sql_run(store,
                   "UPDATE vms SET " FACT_COLUMNS " = " FACTS
                   " WHERE n = ?1 AND actual_version = ?2 AND ?2 > 0 AND " FACT_COLUMNS
                   " <> " FACTS,
                   VALUES(NUMBER(vm->rowid), NUMBER(facts->version), TEXT(in_force),
                          NUMBER(json_time(facts->in_force, "started")),
                          NUMBER(facts->gauges.cpu_percent), NUMBER(facts->gauges.memory_bytes),
                          NUMBER(facts->gauges.disk_bytes)),
                   err);
}

bool store_vms_short_of_disk(struct store *store, struct strlist *names, struct error *err)
{
    return sql_get_texts(store,
                         "SELECT name FROM vms WHERE disk_state IN ('over_limit', 'host_full')"
                         " AND " VM_IS_HEARD,
                         NO_VALUES, names, err);
}

#define LONGEST_UNWRITTEN (15 * SECOND)

bool store_is_plain_heartbeat(struct store *store, const struct holder *vm,
                              const struct vm_contact *contact, const struct sandbox_facts *facts,
                              const char *default_egress, bool *plain, struct error *err)
{
    AUTO_FREE char *in_force = facts->in_force ? json_encode(facts->in_force) : NULL;
    int64_t found = 0;
    const bool read = sql_get_number(
        store,
        "SELECT 1 FROM vms WHERE n = ?1 AND last_seen BETWEEN now() - ?2 AND now()"
        " AND lease = ?3 AND actual_version = ?4 AND ?4 > 0 AND actual = ?5 AND detail = ?6"
        " AND in_force = ?7 AND (egress_source <> 'default' OR egress = ?8) AND disk_state = ?9",
        VALUES(NUMBER(vm->rowid), NUMBER(LONGEST_UNWRITTEN), NUMBER(contact->lease),
               NUMBER(contact->version), TEXT(contact->actual), TEXT(contact->detail),
               TEXT(in_force ? in_force : "{}"), TEXT(default_egress), TEXT(facts->disk_state)),
        &found, err);
    *plain = found != 0;
    return read;
}

bool store_note_heartbeat(struct store *store, const struct heartbeat *heartbeat, struct error *err)
{
    return sql_run(store,
                   "UPDATE vms SET last_seen = ?2, cpu_percent = ?3, memory_bytes = ?4,"
                   " disk_bytes = iif(?5 < 0, disk_bytes, ?5) WHERE n = ?1 AND last_seen < ?2",
                   VALUES(NUMBER(heartbeat->vm), NUMBER(heartbeat->time),
                          NUMBER(heartbeat->gauges.cpu_percent),
                          NUMBER(heartbeat->gauges.memory_bytes),
                          NUMBER(heartbeat->gauges.disk_bytes)),
                   err);
}

/* Hosts listed by name. The counts of older ones are added to the rows for unlisted hosts. */
enum {
    KEPT_FOR_EACH_VM = 200
};

static bool count_visits(struct store *store, const struct holder *vm,
                         const struct host_report *report, struct error *err)
{
    AUTO_FREE char *random = secret_random(12);
    const bool refused = report->refusal != NULL;
    int64_t rowid = 0;
    return sql_get_number(
               store,
               "INSERT INTO hosts (id, vm_id, vm, user, host, status, reached, refused, reason,"
               " last_seen) VALUES ('host_' || ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
               " ON CONFLICT (vm_id, host) DO UPDATE SET reached = reached + excluded.reached,"
               " refused = refused + excluded.refused,"
               " status = iif(excluded.last_seen < last_seen, status, excluded.status),"
               " reason = iif(excluded.last_seen < last_seen, reason, excluded.reason),"
               " last_seen = max(last_seen, excluded.last_seen) RETURNING n",
               VALUES(TEXT(random), TEXT(vm->id), TEXT(vm->name), TEXT(vm->email),
                      TEXT(report->host), TEXT(refused ? "refused" : "reached"),
                      NUMBER(refused ? 0 : report->count), NUMBER(refused ? report->count : 0),
                      TEXT(report->refusal), NUMBER(report->time)),
               &rowid, err) &&
           table_reindex(store, &hosts_resource, rowid, err);
}

static bool count_unlisted(struct store *store, const struct holder *vm, bool refused,
                           int64_t tries, int64_t time, struct error *err)
{
    const struct host_report report = {refused ? UNLISTED_REFUSED_HOSTS : UNLISTED_REACHED_HOSTS,
                                       refused ? "too many hosts to list each" : NULL, tries, time};
    return tries == 0 || count_visits(store, vm, &report, err);
}

static bool forget_oldest(struct store *store, const struct holder *vm, struct error *err)
{
    struct rows rows =
        sql_select(store,
                   "DELETE FROM hosts WHERE n IN (SELECT n FROM hosts WHERE vm_id = ?1"
                   " AND host NOT IN (?3, ?4) ORDER BY last_seen DESC, n DESC LIMIT -1 OFFSET ?2)"
                   " RETURNING reached, refused, last_seen",
                   VALUES(TEXT(vm->id), NUMBER(KEPT_FOR_EACH_VM), TEXT(UNLISTED_REFUSED_HOSTS),
                          TEXT(UNLISTED_REACHED_HOSTS)));
    int64_t reached = 0;
    int64_t refused = 0;
    int64_t latest = 0;
    while (sql_next(&rows)) {
        reached += sql_number(&rows, 0);
        refused += sql_number(&rows, 1);
        latest = GREATER(latest, sql_number(&rows, 2));
    }
    return sql_finish(&rows, err) && count_unlisted(store, vm, false, reached, latest, err) &&
           count_unlisted(store, vm, true, refused, latest, err);
}

bool store_note_host(struct store *store, const struct holder *vm, const struct host_report *report,
                     struct error *err)
{
    const bool counted =
        *report->host
            ? count_visits(store, vm, report, err) && forget_oldest(store, vm, err)
            : count_unlisted(store, vm, report->refusal != NULL, report->count, report->time, err);
    if (!counted)
        return false;
    if (!report->refusal)
        return true;
    AUTO_FREE char *target =
        xasprintf("%s → %s", vm->name, *report->host ? report->host : "many other hosts");
    json_t *detail = json_pack("{sssssIsoss}", "reason", report->refusal, "host", report->host,
                               "tries", (json_int_t)report->count, "last_try",
                               json_from_time(report->time), "vm", vm->id);
    return store_record(
        store, &(struct actor){.name = vm->name},
        (struct event_draft){EVENT_EGRESS_REFUSED, target, vm->email, .detail = detail}, err);
}

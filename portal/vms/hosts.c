#include "portal/vms/hosts.h"

#include "api/model/unlisted_hosts.h"
#include "base/crypto/secret.h"
#include "portal/audit/store.h"
#include "portal/query/table.h"

/* Named hosts. The tries of older ones are added to the rows of unlisted hosts. */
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

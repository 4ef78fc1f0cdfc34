#include "portal/vms/sandbox_store.h"

#include "portal/query/table.h"
#include "portal/vms/store.h"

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

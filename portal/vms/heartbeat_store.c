#include "portal/vms/heartbeat_store.h"

#include "base/clock.h"
#include "portal/db/sql.h"

#define LONGEST_UNWRITTEN (15 * SECOND)

bool store_is_mere_pulse(struct store *store, const struct holder *vm,
                         const struct vm_contact *contact, const struct sandbox_facts *facts,
                         const char *default_egress, bool *mere, struct error *err)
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
    *mere = found != 0;
    return read;
}

bool store_note_pulse(struct store *store, const struct pulse *pulse, struct error *err)
{
    return sql_run(store,
                   "UPDATE vms SET last_seen = ?2, cpu_percent = ?3, memory_bytes = ?4,"
                   " disk_bytes = iif(?5 < 0, disk_bytes, ?5) WHERE n = ?1 AND last_seen < ?2",
                   VALUES(NUMBER(pulse->vm), NUMBER(pulse->time), NUMBER(pulse->gauges.cpu_percent),
                          NUMBER(pulse->gauges.memory_bytes), NUMBER(pulse->gauges.disk_bytes)),
                   err);
}

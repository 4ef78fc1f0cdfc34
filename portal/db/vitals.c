#include "portal/db/vitals.h"

#include "portal/db/reserve.h"
#include "portal/db/sqlite.h"

bool store_check_in_place(struct store *store, struct error *err)
{
    int moved = 0;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (!moved)
        return true;
    error_set(err, ERROR_FAILED, "the store's file was moved or removed while in use");
    return advise(err, "Put it back before stopping the portal.");
}

bool store_try_writing(struct store *store, struct error *err)
{
    if (!store_check_in_place(store, err))
        return false;
    /* A portal with a full disk can still revoke, so a balancer must not drop it. SQLite would skip
     * the writing of a value that is already there. */
    return store_is_full(store) || sql_run(store,
                                           "INSERT INTO meta VALUES ('health_checks', 1)"
                                           " ON CONFLICT DO UPDATE SET value = value + 1",
                                           NO_VALUES, err);
}

bool store_try_reading(struct store *store, struct error *err)
{
    int64_t unused = 0;
    return sql_get_number(store,
                          "SELECT (SELECT value FROM meta WHERE key = 'health_checks'),"
                          " (SELECT hash FROM events ORDER BY seq DESC LIMIT 1)",
                          NO_VALUES, &unused, err);
}

bool store_vitals(struct store *store, struct vitals *vitals, struct error *err)
{
    return sql_get_number(store,
                          "SELECT max(cert_expires) FROM admins, json_each(roles)"
                          " WHERE value = 'admin' AND state = 'active'",
                          NO_VALUES, &vitals->last_admin_expires, err) &&
           sql_get_number(store, "SELECT count(*) FROM provisions WHERE state = 'running'",
                          NO_VALUES, &vitals->provisioning, err);
}

#include "portal/db/schema.h"

#include "portal/db/reserve.h"
#include "portal/db/sqlite.h"

#include <inttypes.h>

/* mk/migrations.mk makes the header from migrations/sqlite/NNN.sql, which brings a store to format
 * NNN. A released migration never changes: add another. */
static const char *const migrations[] = {
#include <sqlite_migrations.h>
};

int64_t schema_format(void)
{
    return (int64_t)COUNT(migrations);
}

bool schema_check(struct store *store, struct error *err)
{
    int64_t application = 0;
    int64_t version = 0;
    if (!sql_get_number(store, "PRAGMA application_id", NO_VALUES, &application, err) ||
        !sql_get_number(store, "PRAGMA user_version", NO_VALUES, &version, err))
        return false;
    if (store->access != STORE_CREATE && (application != APPLICATION_ID || version < 1)) {
        error_set(err, ERROR_FAILED, "this is not a portal's store");
        return advise(err, "Check --dir. A backup becomes a portal by 'sandbox-portal restore'.");
    }
    if (version > schema_format()) {
        reserve_leave_log(store);
        error_set(err, ERROR_CONFLICT,
                  "the store has format %" PRId64 ", and this portal knows only up to %zu", version,
                  COUNT(migrations));
        return advise(err,
                      "Run the newer sandbox-portal that last opened it. Nothing was changed.");
    }
    return true;
}

static bool apply(struct store *store, size_t version, struct error *err)
{
    AUTO_FREE char *stamp =
        xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %zu", APPLICATION_ID, version);
    return sql_script(store, migrations[version - 1], err) && sql_script(store, stamp, err);
}

bool schema_migrate(struct store *store, struct error *err)
{
    int64_t current = 0;
    if (!sql_get_number(store, "PRAGMA user_version", NO_VALUES, &current, err))
        return false;
    for (size_t version = (size_t)current + 1; version <= COUNT(migrations); version++) {
        if (!store_begin(store, err) || !apply(store, version, err) || !store_commit(store, err)) {
            store_rollback(store);
            error_prefix(err, "cannot bring the store to format %zu", version);
            return false;
        }
    }
    return true;
}

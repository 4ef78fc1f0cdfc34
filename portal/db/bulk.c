#include "portal/db/bulk.h"

#include "portal/audit/backlog.h"
#include "portal/db/sql.h"

#include <stdlib.h>

/* FTS5's settings are stored, so each is put back to its default. The index is merged once, at the
 * end; large segments left unmerged would stall some later write. */
#define TUNE(index, hashsize, automerge, crisismerge)                                              \
    "INSERT INTO " index " (" index ", rank) VALUES ('hashsize', " #hashsize "),"                  \
    " ('automerge', " #automerge "), ('crisismerge', " #crisismerge ");"
#define LOOSEN(index, hashsize) TUNE(index, hashsize, 0, 1000)
#define SETTLE(index)                                                                              \
    "INSERT INTO " index " (" index ") VALUES ('optimize');" TUNE(index, 1048576, 4, 16)

#define REFILL(table)                                                                              \
    "INSERT INTO " table "_index (" table "_index) VALUES ('delete-all');"                         \
    "INSERT INTO " table "_index (rowid, text) SELECT n, search FROM " table ";"

/* devices_by_user stays, since changes to the store look rows up by it. */
static bool drop_indexes(struct store *store, struct error *err)
{
    AUTO_BUF struct buf drop = {0};
    struct rows rows = sql_select(store,
                                  "SELECT name, sql FROM sqlite_schema WHERE type = 'index'"
                                  " AND tbl_name IN ('users', 'devices')"
                                  " AND sql LIKE 'CREATE INDEX %' AND name <> 'devices_by_user'",
                                  NO_VALUES);
    while (sql_next(&rows)) {
        buf_printf(&drop, "DROP INDEX %s;", sql_text(&rows, 0));
        buf_printf(&store->bulk->create_indexes, "%s;", sql_text(&rows, 1));
    }
    return sql_finish(&rows, err) && sql_script(store, buf_text(&drop), err);
}

bool bulk_begin(struct store *store, struct error *err)
{
    if (store->bulk)
        return true;
    store->bulk = xcalloc(1, sizeof *store->bulk);
    store->bulk->events = backlog_new(store, err);
    /* Trigrams collide in FTS5's hash table, so that one is quicker when it is small. */
    return store->bulk->events && drop_indexes(store, err) &&
           sql_script(store, LOOSEN("events_index", 8388608) LOOSEN("devices_index", 524288), err);
}

bool bulk_end(struct store *store, struct error *err)
{
    if (!store->bulk)
        return true;
    const bool built =
        store_begin(store, err) && backlog_flush(store->bulk->events, err) &&
        sql_script(store, buf_text(&store->bulk->create_indexes), err) &&
        sql_script(store,
                   REFILL("devices") REFILL("users") REFILL("enrollments") REFILL("sessions"),
                   err) &&
        sql_script(store, SETTLE("events_index") SETTLE("devices_index"), err) &&
        store_commit(store, err);
    bulk_free(store->bulk);
    store->bulk = NULL;
    return built;
}

void bulk_free(struct bulk *bulk)
{
    if (!bulk)
        return;
    buf_free(&bulk->create_indexes);
    backlog_free(bulk->events);
    free(bulk);
}

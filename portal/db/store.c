#include "portal/db/store.h"

#include "base/clock.h"
#include "base/log.h"
#include "portal/db/lease_fence.h"
#include "portal/db/reserve.h"
#include "portal/db/schema.h"
#include "portal/db/sqlite.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS_BETWEEN_CHECKS = 2000
};

/* In bulk mode, indexes are built from many rows at once at the end, which is several times quicker
 * than updating them row by row. */
struct bulk {
    struct buf create_indexes;
    struct bulk_writer writer;
};

static void bulk_free(struct bulk *bulk)
{
    if (!bulk)
        return;
    buf_free(&bulk->create_indexes);
    if (bulk->writer.context)
        bulk->writer.release(bulk->writer.context);
    free(bulk);
}

static int must_stop(void *context)
{
    struct store *store = context;
    if (store->steps_left > 0 && (store->steps_left -= STEPS_BETWEEN_CHECKS) <= 0)
        return true;
    return store->deadline && clock_steady() > store->deadline;
}

static bool read_epoch(struct store *store, struct error *err)
{
    struct rows rows = sql_select(store, "SELECT value FROM meta WHERE key = 'epoch'", NO_VALUES);
    store->epoch = xstrdup(sql_next(&rows) ? sql_text(&rows, 0) : "");
    return sql_finish(&rows, err);
}

static bool prepare(struct store *store, struct error *err)
{
    sqlite3_busy_timeout(store->db, 5 * SECOND);
    sql_add_functions(store);
    if (store->access == STORE_READ) {
        sqlite3_progress_handler(store->db, STEPS_BETWEEN_CHECKS, must_stop, store);
        /* Each commit empties a reader's cache, so a larger one would only hold memory. */
        return sql_script(store, "PRAGMA query_only = ON; PRAGMA cache_size = -8192", err) &&
               read_epoch(store, err);
    }
    return schema_check(store, err) &&
           sql_script(store,
                      "PRAGMA foreign_keys = ON;"
                      "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
                      "PRAGMA journal_size_limit = 67108864",
                      err) &&
           store_set_bulk(store, false, err) && schema_migrate(store, err) &&
           read_epoch(store, err);
}

/* Counting memory takes a lock that all connections share, on every allocation. */
static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static void read_clocks(struct store *store)
{
    store->steady = clock_steady();
    store->now = clock_now();
    store->booted = store->now - store->steady;
    store->deadline = store->steady + READ_TIME_LIMIT;
}

static bool connect_to(struct store *store, const char *path, struct error *err)
{
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ==
        SQLITE_OK)
        return prepare(store, err);
    error_set(err, ERROR_FAILED, "%s", sqlite3_errmsg(store->db));
    return advise(err, "Check that the file is there and that this user may write it.");
}

/* Processes share the write-ahead log's index through a file, which each start creates again. If
 * the disk has no room for it, one process can still open the store, with that index in its memory.
 */
static bool do_without_index_file(const struct store *store)
{
    sqlite3_vfs *alone = sqlite3_vfs_find("unix-excl");
    if (store->access == STORE_CREATE || alone == sqlite3_vfs_find(NULL) ||
        sqlite3_extended_errcode(store->db) != SQLITE_IOERR_SHMSIZE)
        return false;
    log_line("warning: the disk is full, so no other program can open the store until this ends");
    return alone && sqlite3_vfs_register(alone, true) == SQLITE_OK;
}

static struct store *store_new(enum store_access access)
{
    struct store *store = xcalloc(1, sizeof *store);
    store->access = access;
    store->may_write = true;
    read_clocks(store);
    store->deadline = 0;
    return store;
}

struct store *store_open(const char *path, enum store_access access, struct error *err)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_sqlite);

    /* Made here, because SQLite would make it readable by everyone. */
    const int created = access == STORE_CREATE ? open(path, O_CREAT | O_EXCL | O_WRONLY, 0600) : -1;
    if (created >= 0)
        close(created);

    struct store *store = store_new(access);
    if (connect_to(store, path, err))
        return store;
    if (do_without_index_file(store)) {
        error_clear(err);
        store_close(store);
        store = store_new(access);
        if (connect_to(store, path, err))
            return store;
    }
    error_prefix(err, "%s", path);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENT_CACHE_SIZE; i++)
        sqlite3_finalize(store->cache[i].statement);
    reserve_close_with(store);
    bulk_free(store->bulk);
    free(store->epoch);
    buf_free(&store->unindexed);
    strlist_free(&store->topics);
    free(store);
}

bool store_begin(struct store *store, struct error *err)
{
    read_clocks(store);
    lease_fence_begin(store);
    store->is_full = !reserve_top_up(store->reserve);
    return sql_run(store, store->access == STORE_READ ? "BEGIN" : "BEGIN IMMEDIATE", NO_VALUES,
                   err);
}

void store_index_at_commit(struct store *store, const char *words)
{
    buf_add_bytes(&store->unindexed, words, strlen(words) + 1);
}

bool store_index_events(struct store *store, struct buf *words, struct error *err)
{
    int64_t seq = 0;
    if (words->length &&
        !sql_get_number(store, "SELECT max(seq) FROM events", NO_VALUES, &seq, err))
        return false;
    for (size_t at = 0; at < words->length; at += strlen(words->data + at) + 1)
        seq--;
    for (size_t at = 0; at < words->length; at += strlen(words->data + at) + 1)
        if (!sql_run(store, "INSERT INTO events_index (rowid, text) VALUES (?, ?)",
                     VALUES(NUMBER(++seq), TEXT(words->data + at)), err))
            return false;
    buf_truncate(words, 0);
    return true;
}

bool store_commit(struct store *store, struct error *err)
{
    store->deadline = 0;
    if (!store_index_events(store, &store->unindexed, err) ||
        !sql_run(store, "COMMIT", NO_VALUES, err))
        return false;
    lease_fence_end(store);
    return true;
}

void store_rollback(struct store *store)
{
    AUTO_ERROR struct error ignored = {0};
    store->deadline = 0;
    store->fault = SQLITE_OK;
    store->may_write = true;
    buf_free(&store->unindexed);
    if (!sqlite3_get_autocommit(store->db))
        sql_run(store, "ROLLBACK", NO_VALUES, &ignored);
    lease_fence_end(store);
}

bool store_begin_step(struct store *store, struct error *err)
{
    read_clocks(store);
    store->may_write = !store->is_full;
    store->unindexed_before_step = store->unindexed.length;
    return sql_run(store, "SAVEPOINT step", NO_VALUES, err);
}

bool store_end_step(struct store *store, bool keep, struct error *err)
{
    store->may_write = true;
    if (!keep)
        buf_truncate(&store->unindexed, store->unindexed_before_step);
    return (keep || sql_run(store, "ROLLBACK TO step", NO_VALUES, err)) &&
           sql_run(store, "RELEASE step", NO_VALUES, err);
}

void store_notify(struct store *store, const char *topic)
{
    strlist_add(&store->topics, topic);
}

bool store_take_notifications(struct store *store, struct strlist *topics)
{
    for (size_t i = 0; i < store->topics.count; i++)
        strlist_add(topics, store->topics.items[i]);
    strlist_free(&store->topics);
    const int64_t before = store->changes_notified;
    store->changes_notified = sqlite3_total_changes64(store->db);
    return store->changes_notified != before;
}

int64_t store_now(const struct store *store)
{
    return store->now;
}

void store_set_now(struct store *store, int64_t now)
{
    store->now = now;
}

int64_t store_booted(const struct store *store)
{
    return store->booted;
}

const char *store_epoch(const struct store *store)
{
    return store->epoch;
}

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

static bool bulk_begin(struct store *store, struct error *err)
{
    if (store->bulk)
        return true;
    store->bulk = xcalloc(1, sizeof *store->bulk);
    /* Trigrams collide in FTS5's hash table, so that one is quicker when it is small. */
    return drop_indexes(store, err) &&
           sql_script(store, LOOSEN("events_index", 8388608) LOOSEN("devices_index", 524288), err);
}

static bool bulk_end(struct store *store, struct error *err)
{
    if (!store->bulk)
        return true;
    const struct bulk_writer *writer = &store->bulk->writer;
    const bool built =
        store_begin(store, err) && (!writer->context || writer->flush(writer->context, err)) &&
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

bool store_set_bulk(struct store *store, bool bulk, struct error *err)
{
    if (bulk)
        return sql_script(store,
                          "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                          "PRAGMA cache_size = -131072",
                          err) &&
               bulk_begin(store, err);
    return bulk_end(store, err) &&
           sql_script(store,
                      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA cache_size = -32768",
                      err);
}

struct bulk_writer *store_bulk_writer(struct store *store)
{
    return store->bulk ? &store->bulk->writer : NULL;
}

#include "portal/store/store.h"

#include "base/clock.h"
#include "base/fold.h"
#include "portal/store/bulk.h"
#include "portal/store/schema.h"
#include "portal/store/seal.h"
#include "portal/store/sql.h"
#include "portal/store/table.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* A long read would hold a worker, and keep the write-ahead log from being emptied. */
#define READ_TIME_LIMIT (8 * SECOND)
enum {
    STEPS_BETWEEN_LOOKS = 10000
};

static const char *argument_text(sqlite3_value *value)
{
    return sql_or_empty((const char *)sqlite3_value_text(value));
}

static void function_now(sqlite3_context *context, UNUSED int count, UNUSED sqlite3_value **values)
{
    sqlite3_result_int64(context, store_now(sqlite3_user_data(context)));
}

static void function_fold(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_text(context, fold(argument_text(values[0])), -1, free);
}

static void function_words_match(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_int(context,
                       fold_words_match(argument_text(values[0]), argument_text(values[1])));
}

static void function_event_words(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    AUTO_JSON json_t *event = json_loads(argument_text(values[0]), 0, NULL);
    sqlite3_result_text(context, table_search_text(&events_resource, event), -1, free);
}

/* now() counts as deterministic, which lets SQLite call it once per query and not once per row. */
static void add_functions(struct store *store)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(store->db, "now", 0, flags, store, function_now, NULL, NULL);
    sqlite3_create_function(store->db, "fold", 1, flags, NULL, function_fold, NULL, NULL);
    sqlite3_create_function(store->db, "event_words", 1, flags, NULL, function_event_words, NULL,
                            NULL);
    sqlite3_create_function(store->db, "words_match", 2, flags, NULL, function_words_match, NULL,
                            NULL);
}

static int must_stop(void *context)
{
    struct store *store = context;
    if (store->steps_left > 0 && (store->steps_left -= STEPS_BETWEEN_LOOKS) <= 0)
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
    add_functions(store);
    if (store->access == STORE_READ) {
        sqlite3_progress_handler(store->db, STEPS_BETWEEN_LOOKS, must_stop, store);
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

struct store *store_open(const char *path, enum store_access access, struct error *err)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_sqlite);

    /* Made here, because SQLite would make it readable by everyone. */
    const int created = access == STORE_CREATE ? open(path, O_CREAT | O_EXCL | O_WRONLY, 0600) : -1;
    if (created >= 0)
        close(created);

    struct store *store = xcalloc(1, sizeof *store);
    store->access = access;
    store->now = clock_now();
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        error_set(err, ERROR_FAILED, "%s", sqlite3_errmsg(store->db));
        error_set_next(err, "Check that the file is there and that this user may write it.");
    } else if (prepare(store, err)) {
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
    sqlite3_close(store->db);
    bulk_free(store->bulk);
    free(store->epoch);
    buf_free(&store->unindexed);
    strlist_free(&store->touched);
    free(store);
}

bool store_begin(struct store *store, struct error *err)
{
    store->now = clock_now();
    store->deadline = clock_steady() + READ_TIME_LIMIT;
    return sql_run(store, store->access == STORE_READ ? "BEGIN" : "BEGIN IMMEDIATE", NO_VALUES,
                   err);
}

bool store_commit(struct store *store, struct error *err)
{
    store->deadline = 0;
    return chain_index(store, &store->unindexed, err) && sql_run(store, "COMMIT", NO_VALUES, err);
}

void store_rollback(struct store *store)
{
    AUTO_ERROR struct error ignored = {0};
    store->deadline = 0;
    buf_free(&store->unindexed);
    if (!sqlite3_get_autocommit(store->db))
        sql_run(store, "ROLLBACK", NO_VALUES, &ignored);
}

bool store_begin_step(struct store *store, struct error *err)
{
    store->now = clock_now();
    store->unindexed_before_step = store->unindexed.length;
    return sql_run(store, "SAVEPOINT step", NO_VALUES, err);
}

bool store_end_step(struct store *store, bool keep, struct error *err)
{
    if (!keep)
        buf_truncate(&store->unindexed, store->unindexed_before_step);
    return (keep || sql_run(store, "ROLLBACK TO step", NO_VALUES, err)) &&
           sql_run(store, "RELEASE step", NO_VALUES, err);
}

bool store_take_news(struct store *store, struct strlist *touched)
{
    for (size_t i = 0; i < store->touched.count; i++)
        strlist_add(touched, store->touched.items[i]);
    strlist_free(&store->touched);
    const int64_t before = store->changes_told;
    store->changes_told = sqlite3_total_changes64(store->db);
    return store->changes_told != before;
}

int64_t store_now(const struct store *store)
{
    return store->now;
}

void store_set_now(struct store *store, int64_t now)
{
    store->now = now;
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

const char *store_epoch(const struct store *store)
{
    return store->epoch;
}

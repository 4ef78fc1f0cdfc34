#include "portal/db/sql.h"

#include "base/clock.h"

#include <string.h>

static bool fail_in_store(struct store *store, int result, struct error *err)
{
    switch (result & 0xff) {
    case SQLITE_INTERRUPT:
        error_set(err, ERROR_TOO_COSTLY, "this search takes too long");
        return advise(err, "Narrow it with a word or a time.");
    case SQLITE_FULL:
        error_set(err, ERROR_DISK_FULL, "the portal's disk is full, so this was not done");
        return advise(err, "Free some space on the portal's host and try again.");
    case SQLITE_BUSY:
        error_set(err, ERROR_FAILED, "another program has locked the portal's store");
        return advise(err, "Close whatever has portal.db open on the portal's host.");
    default:
        error_set(err, ERROR_FAILED, "the portal's store failed: %s",
                  store->fault ? sqlite3_errstr(result) : sqlite3_errmsg(store->db));
        return advise(err, "Check the disk and portal.db on the portal's host.");
    }
}

/* Only spares comparisons, so the last few bytes may be left out. */
static uint64_t hash_text(const char *text)
{
    const size_t length = strlen(text);
    uint64_t hash = length;
    for (size_t at = 0; at + sizeof hash <= length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, sizeof word);
        hash = hash * 33 + word;
    }
    return hash;
}

/* The idle slot that holds this statement, or else the idle one used longest ago. */
static struct cached_statement *find_slot(struct store *store, const char *sql, uint64_t hash)
{
    struct cached_statement *oldest = NULL;
    for (size_t i = 0; i < STATEMENT_CACHE_SIZE; i++) {
        struct cached_statement *slot = &store->cache[i];
        if (slot->in_use)
            continue;
        if (!slot->statement)
            return slot;
        if (slot->hash == hash && strcmp(sqlite3_sql(slot->statement), sql) == 0)
            return slot;
        if (!oldest || slot->last_used < oldest->last_used)
            oldest = slot;
    }
    if (!oldest)
        fatal("too many queries are open at once");
    sqlite3_finalize(oldest->statement);
    oldest->statement = NULL;
    return oldest;
}

struct rows sql_select(struct store *store, const char *sql, struct sql_values values)
{
    const uint64_t hash = hash_text(sql);
    struct rows rows = {.store = store, .slot = find_slot(store, sql, hash)};
    struct cached_statement *slot = rows.slot;
    if (!slot->statement)
        rows.result = sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                         &slot->statement, NULL);
    slot->hash = hash;
    slot->last_used = ++store->uses;
    slot->in_use = true;
    if (store->fault)
        rows.result = store->fault;
    else if (!store->may_write && !sqlite3_stmt_readonly(slot->statement))
        rows.result = SQLITE_FULL;
    for (size_t i = 0; i < values.count && rows.result == SQLITE_OK; i++) {
        const struct sql_value *value = &values.items[i];
        rows.result = value->text ? sqlite3_bind_text(slot->statement, (int)i + 1, value->text, -1,
                                                      SQLITE_STATIC)
                                  : sqlite3_bind_int64(slot->statement, (int)i + 1, value->number);
    }
    return rows;
}

/* On some errors SQLite undoes the whole transaction. What ran after that would be committed by
 * itself, so nothing runs until the transaction's owner has rolled back too. */
bool sql_next(struct rows *rows)
{
    if (rows->result != SQLITE_OK && rows->result != SQLITE_ROW)
        return false;
    struct store *store = rows->store;
    const bool in_transaction = !sqlite3_get_autocommit(store->db);
    rows->result = sqlite3_step(rows->slot->statement);
    if (rows->result != SQLITE_ROW && rows->result != SQLITE_DONE && in_transaction &&
        sqlite3_get_autocommit(store->db))
        store->fault = rows->result;
    return rows->result == SQLITE_ROW;
}

bool sql_finish(struct rows *rows, struct error *err)
{
    const bool fine = rows->result == SQLITE_ROW || rows->result == SQLITE_DONE ||
                      fail_in_store(rows->store, rows->result, err);
    sqlite3_reset(rows->slot->statement);
    rows->slot->in_use = false;
    return fine;
}

const char *sql_text(const struct rows *rows, int column)
{
    return sql_or_empty((const char *)sqlite3_column_text(rows->slot->statement, column));
}

int64_t sql_number(const struct rows *rows, int column)
{
    return sqlite3_column_int64(rows->slot->statement, column);
}

bool sql_run(struct store *store, const char *sql, struct sql_values values, struct error *err)
{
    struct rows rows = sql_select(store, sql, values);
    while (sql_next(&rows))
        continue;
    return sql_finish(&rows, err);
}

bool sql_get_number(struct store *store, const char *sql, struct sql_values values, int64_t *number,
                    struct error *err)
{
    struct rows rows = sql_select(store, sql, values);
    *number = sql_next(&rows) ? sql_number(&rows, 0) : 0;
    return sql_finish(&rows, err);
}

bool sql_get_texts(struct store *store, const char *sql, struct sql_values values,
                   struct strlist *texts, struct error *err)
{
    struct rows rows = sql_select(store, sql, values);
    while (sql_next(&rows))
        strlist_add(texts, sql_text(&rows, 0));
    return sql_finish(&rows, err);
}

bool sql_script(struct store *store, const char *sql, struct error *err)
{
    const int result = sqlite3_exec(store->db, sql, NULL, NULL, NULL);
    return result == SQLITE_OK || fail_in_store(store, result, err);
}

bool sql_is_late(const struct store *store)
{
    return store->deadline && store->deadline - clock_steady() < READ_TIME_LIMIT * 3 / 4;
}

int64_t sql_last_rowid(const struct store *store)
{
    return sqlite3_last_insert_rowid(store->db);
}

int64_t sql_changes(const struct store *store)
{
    return sqlite3_changes(store->db);
}

void sql_limit_steps(struct store *store, int64_t steps)
{
    store->steps_left = steps;
}

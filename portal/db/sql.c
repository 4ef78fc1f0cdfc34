#include "portal/db/sql.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/fold.h"

#include "portal/db/sqlite.h"
#include <pthread.h>
#include <stdlib.h>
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

/* The hash only saves string comparisons, so it may ignore the last few bytes. */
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

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
    if (value->is_bytes)
        return sqlite3_bind_blob64(statement, index, value->text, (uint64_t)value->number,
                                   SQLITE_STATIC);
    return value->text ? sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC)
                       : sqlite3_bind_int64(statement, index, value->number);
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
    for (size_t i = 0; i < values.count && rows.result == SQLITE_OK; i++)
        rows.result = bind_value(slot->statement, (int)i + 1, &values.items[i]);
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

const char *sql_bytes(const struct rows *rows, int column, size_t *length)
{
    const char *bytes = sqlite3_column_blob(rows->slot->statement, column);
    *length = (size_t)sqlite3_column_bytes(rows->slot->statement, column);
    return bytes;
}

json_t *sql_json(const struct rows *rows, int column)
{
    return json_loads(sql_text(rows, column), 0, NULL);
}

json_t *sql_object(const struct rows *rows, int first_column)
{
    sqlite3_stmt *statement = rows->slot->statement;
    json_t *object = json_object();
    for (int i = first_column; i < sqlite3_column_count(statement); i++)
        json_object_set_new(object, sqlite3_column_name(statement, i),
                            sqlite3_column_type(statement, i) == SQLITE_INTEGER
                                ? json_integer(sql_number(rows, i))
                                : json_from_text(sql_text(rows, i)));
    return object;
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

bool sql_run_and_notify(struct store *store, const char *sql, struct sql_values values,
                        struct error *err)
{
    return sql_get_texts(store, sql, values, &store->topics, err);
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

static char *this_boot; /* NULL if the system does not say */

static const char *argument_text(sqlite3_value *value)
{
    return sql_or_empty((const char *)sqlite3_value_text(value));
}

static void function_now(sqlite3_context *context, UNUSED int count, UNUSED sqlite3_value **values)
{
    sqlite3_result_int64(context, store_now(sqlite3_user_data(context)));
}

static void function_boot(sqlite3_context *context, UNUSED int count, UNUSED sqlite3_value **values)
{
    sqlite3_result_text(context, sql_or_empty(this_boot), -1, SQLITE_STATIC);
}

static void function_booted(sqlite3_context *context, UNUSED int count,
                            UNUSED sqlite3_value **values)
{
    sqlite3_result_int64(context, store_booted(sqlite3_user_data(context)));
}

/* clock_jump(boot, booted) takes earlier values of boot() and booted(), and gives how far the clock
 * has been set forward since then. For an earlier boot it gives 0, as the steady clock restarted.
 */
static void function_clock_jump(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const int64_t jump = store_booted(sqlite3_user_data(context)) - sqlite3_value_int64(values[1]);
    const bool known = this_boot && strcmp(argument_text(values[0]), this_boot) == 0;
    sqlite3_result_int64(context, known && llabs(jump) > CLOCK_NOISE ? jump : 0);
}

static void function_fold(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_text(context, fold(argument_text(values[0])), -1, free);
}

/* Several times as fast as instr(), which counts characters as it goes. */
static void function_contains(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_int(context, strstr(argument_text(values[0]), argument_text(values[1])) != NULL);
}

static void function_words_match(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_int(context,
                       fold_words_match(argument_text(values[0]), argument_text(values[1])));
}

struct sql_call {
    sqlite3_context *context;
    sqlite3_value **values;
};

const char *sql_argument_text(const struct sql_call *call, int index)
{
    return argument_text(call->values[index]);
}

int64_t sql_argument_number(const struct sql_call *call, int index)
{
    return sqlite3_value_int64(call->values[index]);
}

void sql_return_text(struct sql_call *call, const char *text)
{
    sqlite3_result_text(call->context, text, -1, SQLITE_TRANSIENT);
}

static void run_feature_function(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const struct sql_function *function = sqlite3_user_data(context);
    function->run(&(struct sql_call){context, values});
}

static void read_boot(void)
{
    AUTO_ERROR struct error unknown = {0};
    this_boot = file_read("/proc/sys/kernel/random/boot_id", &unknown);
}

/* now() counts as deterministic, which lets SQLite call it once per query and not once per row. */
void sql_add_functions(struct store *store)
{
    static const struct {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
    } functions[] = {
        {"now", 0, function_now},
        {"boot", 0, function_boot},
        {"booted", 0, function_booted},
        {"clock_jump", 2, function_clock_jump},
        {"fold", 1, function_fold},
        {"contains", 2, function_contains},
        {"words_match", 2, function_words_match},
    };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_boot);
    for (size_t i = 0; i < COUNT(functions); i++)
        sqlite3_create_function(store->db, functions[i].name, functions[i].arguments,
                                SQLITE_UTF8 | SQLITE_DETERMINISTIC, store, functions[i].call, NULL,
                                NULL);
    for (const struct sql_function *const *list = feature_functions; *list; list++)
        for (const struct sql_function *function = *list; function->name; function++)
            sqlite3_create_function(store->db, function->name, function->arguments,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, (void *)function,
                                    run_feature_function, NULL, NULL);
}

json_t *meta_get(struct store *store, const char *key, struct error *err)
{
    struct rows rows = sql_select(store, "SELECT value FROM meta WHERE key = ?", VALUES(TEXT(key)));
    AUTO_JSON json_t *value = sql_next(&rows) ? sql_json(&rows, 0) : json_null();
    if (!sql_finish(&rows, err))
        return NULL;
    if (!value) {
        error_set(err, ERROR_FAILED, "the store's record of its %s is damaged", key);
        error_set_next(err, "Restore the portal from a backup.");
    }
    return json_incref(value);
}

bool meta_set(struct store *store, const char *key, const json_t *value, struct error *err)
{
    AUTO_FREE char *text = json_encode(value);
    return sql_run(store, "REPLACE INTO meta VALUES (?, ?)", VALUES(TEXT(key), TEXT(text)), err);
}

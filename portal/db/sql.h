/* Running SQL, for the files of this folder only. Values are always bound, never pasted in. */
#pragma once

#include "base/buf.h"
#include "portal/db/store.h"

#include <sqlite3.h>

/* A long read would hold a worker, and keep the write-ahead log from being emptied. */
#define READ_TIME_LIMIT (8 * SECOND)

struct sql_value {
    const char *text; /* NULL for a number */
    int64_t number;
};

struct sql_values {
    const struct sql_value *items;
    size_t count;
};

#define TEXT(string) ((struct sql_value){.text = sql_or_empty(string)})
#define NUMBER(value) ((struct sql_value){.number = (value)})
#define VALUES(...)                                                                                \
    ((struct sql_values){(const struct sql_value[]){__VA_ARGS__},                                  \
                         COUNT(((const struct sql_value[]){__VA_ARGS__}))})
#define NO_VALUES ((struct sql_values){0})

/* No column holds NULL: absent text is "", and an absent time is 0. */
static inline const char *sql_or_empty(const char *text)
{
    return text ? text : "";
}

/* A query in progress:
 *     struct rows rows = sql_select(store, "SELECT ...", VALUES(...));
 *     while (sql_next(&rows)) ...
 *     return sql_finish(&rows, err); */
struct rows {
    struct store *store;
    struct cached_statement *slot;
    int result;
};

/* Bound text must outlive the query. */
struct rows sql_select(struct store *store, const char *sql, struct sql_values values);
bool sql_next(struct rows *rows);
bool sql_finish(struct rows *rows, struct error *err);

/* Valid until the next row. */
const char *sql_text(const struct rows *rows, int column);
int64_t sql_number(const struct rows *rows, int column);

bool sql_run(struct store *store, const char *sql, struct sql_values values, struct error *err);

/* The first column of the first row; 0 with no row. */
bool sql_get_number(struct store *store, const char *sql, struct sql_values values, int64_t *number,
                    struct error *err);

/* Adds the first column of every row. */
bool sql_get_texts(struct store *store, const char *sql, struct sql_values values,
                   struct strlist *texts, struct error *err);

/* Several statements with no values. */
bool sql_script(struct store *store, const char *sql, struct error *err);

/* Has a reader's queries fail once they have taken about that many steps. 0 lifts the limit. */
void sql_limit_steps(struct store *store, int64_t steps);

/* True once a reader has used a quarter of its time. What can end early should do so then. */
bool sql_is_late(const struct store *store);

/* Of the latest statement. */
int64_t sql_last_rowid(const struct store *store);
int64_t sql_changes(const struct store *store);

enum {
    STATEMENT_CACHE_SIZE = 128
};

struct store {
    sqlite3 *db;
    enum store_access access;
    int64_t now;
    int64_t deadline;      /* for a reader's transaction, on the steady clock */
    int64_t steps_left;    /* see sql_limit_steps */
    int64_t booted;        /* the clock less the steady clock, as `now` was read */
    int64_t steady;        /* the steady clock, as `now` was read */
    unsigned fences_ended; /* these two are for portal/devices/lease_fence.c */
    bool has_fence;
    char *epoch;
    struct reserve *reserve; /* NULL but for a writer that keeps one */
    bool is_full;
    bool may_write; /* false in a step that a full disk bars */
    int fault;      /* what made SQLite undo the transaction by itself, if anything has */
    struct strlist touched;
    /* FTS5 writes out a segment at every savepoint, so events are indexed together, at the commit.
     */
    struct buf unindexed; /* the words of the transaction's events, each with its terminator */
    size_t unindexed_before_step;
    int64_t changes_told; /* SQLite's count of changes at the last store_take_notifications */
    struct bulk *bulk;    /* NULL unless the store is being filled */
    struct cached_statement {
        sqlite3_stmt *statement;
        uint64_t hash;
        uint64_t last_used;
        bool in_use;
    } cache[STATEMENT_CACHE_SIZE];
    uint64_t uses;
};

/* Running SQL, for the features' store files. Values are always bound, never pasted in. */
#pragma once

#include "base/buf.h"
#include "portal/db/store.h"

struct sql_value {
    const char *text; /* NULL for a number */
    int64_t number;
    bool is_bytes; /* then `text` points to `number` bytes */
};

struct sql_values {
    const struct sql_value *items;
    size_t count;
};

#define TEXT(string) ((struct sql_value){.text = sql_or_empty(string)})
#define NUMBER(value) ((struct sql_value){.number = (value)})
#define BYTES(bytes, length) ((struct sql_value){sql_or_empty(bytes), (int64_t)(length), true})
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
const char *sql_bytes(const struct rows *rows, int column, size_t *length);
int64_t sql_number(const struct rows *rows, int column);

/* The caller owns each result. sql_json parses a column, and gives NULL if it is not JSON.
 * sql_object has a member for each column from `first_column` on, under that column's name. */
json_t *sql_json(const struct rows *rows, int column);
json_t *sql_object(const struct rows *rows, int first_column);

bool sql_run(struct store *store, const char *sql, struct sql_values values, struct error *err);

/* The first column of the first row; 0 with no row. */
bool sql_get_number(struct store *store, const char *sql, struct sql_values values, int64_t *number,
                    struct error *err);

/* Adds the first column of every row. */
bool sql_get_texts(struct store *store, const char *sql, struct sql_values values,
                   struct strlist *texts, struct error *err);

/* Calls store_notify with the first column of every row. */
bool sql_run_and_notify(struct store *store, const char *sql, struct sql_values values,
                        struct error *err);

/* Several statements with no values. */
bool sql_script(struct store *store, const char *sql, struct error *err);

/* Makes a reader's queries fail after about that many of the engine's steps. 0 lifts the limit. */
void sql_limit_steps(struct store *store, int64_t steps);

/* True once a reader has used a quarter of its time. A read that can end early should then stop. */
bool sql_is_late(const struct store *store);

/* The row id that the latest statement inserted, and how many rows it changed. */
int64_t sql_last_rowid(const struct store *store);
int64_t sql_changes(const struct store *store);

/* A function written in C that SQL can call, so that a computed field can be filtered and sorted.
 * Its result may depend only on its arguments. */
struct sql_call;
struct sql_function {
    const char *name; /* NULL ends a list */
    int arguments;
    void (*run)(struct sql_call *call);
};

/* The features' lists of functions, ended by NULL. The program defines this. */
extern const struct sql_function *const feature_functions[];

const char *sql_argument_text(const struct sql_call *call, int index);
int64_t sql_argument_number(const struct sql_call *call, int index);

/* The text is copied. */
void sql_return_text(struct sql_call *call, const char *text);

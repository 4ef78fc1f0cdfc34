#include "portal/maintenance/retention_store.h"

#include "base/clock.h"
#include "portal/db/store.h"
#include "portal/query/table.h"

#define REPLY_RETENTION DAY
#define PEOPLE_IMPORT_RETENTION (90 * DAY)

enum {
    ROWS_PER_LOOK = 5000,
    ROWS_PER_DELETE = 50,
};

enum pruned_table {
    SESSIONS,
    ENROLLMENTS,
    INVITES,
    REPLIES,
    PEOPLE_IMPORTS,
    TABLE_COUNT,
};

/* In `due` and `last`, ?1 is the time before which a row is too old, and ?2 is `most_sessions`. */
static const struct rule {
    const char *table;
    const char *due;  /* the condition, on the row `old` */
    const char *last; /* selects a row id above which no row is due */
    /* Only for a table that staff list and search: the column that dates what was deleted. */
    const char *dated_by;
} rules[TABLE_COUNT] = {
    /* A receipt asks whether a laptop was ever on a VM, so the last session of each pair stays.
     * The outflow alert adds up recent sessions, so the cap spares the last day's. */
    [SESSIONS] = {"sessions",
                  "ended <> 0 AND (ended < ?1 OR (n <= (SELECT max(n) FROM sessions) - ?2"
                  "  AND ended < now() - 86400000))"
                  " AND EXISTS (SELECT 1 FROM sessions AS later WHERE later.device = old.device"
                  "  AND +later.vm_id = old.vm_id AND later.ended >= old.ended"
                  "  AND (later.ended > old.ended OR +later.n > old.n))",
                  "SELECT max((SELECT ifnull(max(+n), 0) FROM sessions WHERE started < ?1),"
                  " (SELECT max(n) FROM sessions) - ?2)",
                  "ended"},
    /* `users diagnose` reads a person's latest attempt and latest invite, however old they are. */
    [ENROLLMENTS] = {"enrollments",
                     "expires < ?1 AND (method = 'staff'"
                     " OR NOT EXISTS (SELECT 1 FROM users WHERE email = old.user)"
                     " OR EXISTS (SELECT 1 FROM enrollments AS later WHERE later.user = old.user"
                     "  AND later.n > old.n AND later.method <> 'staff'))",
                     "SELECT max(+n) FROM enrollments WHERE expires < ?1", "started"},
    [INVITES] = {"invites",
                 "expires < ?1 AND EXISTS (SELECT 1 FROM invites AS later"
                 " WHERE later.user = old.user AND later.n > old.n)",
                 "SELECT max(n) FROM invites", NULL},
    [REPLIES] = {"replies", "time < ?1", "SELECT max(+rowid) FROM replies WHERE time < ?1", NULL},
    [PEOPLE_IMPORTS] = {"people_imports", "state = 'done' AND started < ?1",
                        "SELECT max(n) FROM people_imports", NULL},
};

static int64_t cutoff(const struct store *store, const struct retention *retention, int64_t table)
{
    const int64_t spans[TABLE_COUNT] = {[SESSIONS] = retention->sessions,
                                        [ENROLLMENTS] = retention->enrollments,
                                        [INVITES] = retention->enrollments,
                                        [REPLIES] = REPLY_RETENTION,
                                        [PEOPLE_IMPORTS] = PEOPLE_IMPORT_RETENTION};
    return store_now(store) - spans[table];
}

/* Up to `most` row ids that are due, in the stretch of ROWS_PER_LOOK from the pass's place. */
static json_t *due_rows(struct store *store, const struct retention *retention,
                        const struct retention_pass *pass, int64_t most, struct error *err)
{
    const struct rule *rule = &rules[pass->table];
    AUTO_FREE char *sql = xasprintf("SELECT rowid FROM %s AS old NOT INDEXED"
                                    " WHERE rowid BETWEEN ?3 AND ?4 AND %s ORDER BY rowid LIMIT ?5",
                                    rule->table, rule->due);
    struct rows rows = sql_select(store, sql,
                                  VALUES(NUMBER(cutoff(store, retention, pass->table)),
                                         NUMBER(retention->most_sessions), NUMBER(pass->next),
                                         NUMBER(LESSER(pass->next + ROWS_PER_LOOK - 1, pass->last)),
                                         NUMBER(most)));
    AUTO_JSON json_t *due = json_array();
    while (sql_next(&rows))
        json_array_append_new(due, json_integer(sql_number(&rows, 0)));
    return sql_finish(&rows, err) ? json_incref(due) : NULL;
}

static bool begin_table(struct store *store, const struct retention *retention,
                        struct retention_pass *pass, struct error *err)
{
    const struct rule *rule = &rules[pass->table];
    AUTO_FREE char *sql =
        xasprintf("SELECT (SELECT min(rowid) FROM %s), (%s), ?2", rule->table, rule->last);
    struct rows rows = sql_select(
        store, sql,
        VALUES(NUMBER(cutoff(store, retention, pass->table)), NUMBER(retention->most_sessions)));
    if (sql_next(&rows)) {
        pass->next = sql_number(&rows, 0);
        pass->last = sql_number(&rows, 1);
    }
    return sql_finish(&rows, err);
}

bool store_find_expired(struct store *store, const struct retention *retention,
                        struct retention_pass *pass, enum retention_step *step, struct error *err)
{
    if (!pass->last && !begin_table(store, retention, pass, err))
        return false;
    if (pass->last < 1 || pass->next > pass->last) {
        *pass = (struct retention_pass){.table = pass->table + 1};
        *step = pass->table == TABLE_COUNT ? RETENTION_DONE : RETENTION_LOOK_ON;
        return true;
    }
    AUTO_JSON json_t *due = due_rows(store, retention, pass, 1, err);
    const json_t *first = json_array_get(due, 0);
    pass->next = first ? json_integer_value(first) : pass->next + ROWS_PER_LOOK;
    *step = first ? RETENTION_DELETE : RETENTION_LOOK_ON;
    return due != NULL;
}

#define LISTED " WHERE rowid IN (SELECT value FROM json_each(?))"

static bool delete_rows(struct store *store, const struct rule *rule, const char *rowids,
                        struct error *err)
{
    AUTO_FREE char *sql = xasprintf("DELETE FROM %s" LISTED, rule->table);
    return sql_run(store, sql, VALUES(TEXT(rowids)), err);
}

static json_t *meta_object(struct store *store, const char *key, struct error *err)
{
    json_t *value = meta_get(store, key, err);
    return json_is_null(value) ? json_object() : value;
}

static bool note_pruned(struct store *store, const struct rule *rule, const char *rowids,
                        struct error *err)
{
    AUTO_FREE char *sql = xasprintf("SELECT max(%s) FROM %s" LISTED, rule->dated_by, rule->table);
    int64_t until = 0;
    AUTO_JSON json_t *pruned = meta_object(store, PRUNED, err);
    if (!pruned || !sql_get_number(store, sql, VALUES(TEXT(rowids)), &until, err))
        return false;
    if (until <= json_time(pruned, rule->table))
        return true;
    json_set_text(pruned, rule->table, clock_rfc3339_ms(until).text);
    return meta_set(store, PRUNED, pruned, err);
}

static bool delete_and_count_gaps(struct store *store, const struct rule *rule, const char *rowids,
                                  struct error *err)
{
    AUTO_FREE char *range =
        xasprintf("SELECT max(n) + 1 - (SELECT min(n) FROM %s) FROM %s", rule->table, rule->table);
    int64_t before = 0;
    int64_t after = 0;
    AUTO_JSON json_t *gaps = meta_object(store, ROWID_GAPS, err);
    if (!gaps || !sql_get_number(store, range, NO_VALUES, &before, err) ||
        !delete_rows(store, rule, rowids, err))
        return false;
    const int64_t left = before - json_number(gaps, rule->table) - sql_changes(store);
    if (!sql_get_number(store, range, NO_VALUES, &after, err))
        return false;
    json_object_set_new(gaps, rule->table, json_integer(after - left));
    return meta_set(store, ROWID_GAPS, gaps, err);
}

/* The search index keeps no copy of its text, so it must be told the text to forget. */
static bool delete_listed(struct store *store, const struct rule *rule, const char *rowids,
                          struct error *err)
{
    AUTO_FREE char *forget =
        xasprintf("INSERT INTO %s_index (%s_index, rowid, text)"
                  " SELECT 'delete', n, search FROM %s" LISTED " AND search <> ''",
                  rule->table, rule->table, rule->table);
    return note_pruned(store, rule, rowids, err) &&
           sql_run(store, forget, VALUES(TEXT(rowids)), err) &&
           delete_and_count_gaps(store, rule, rowids, err);
}

bool store_delete_expired(struct store *store, const struct retention *retention,
                          struct retention_pass *pass, struct error *err)
{
    const struct rule *rule = &rules[pass->table];
    AUTO_JSON json_t *due = due_rows(store, retention, pass, ROWS_PER_DELETE, err);
    if (json_array_size(due) == 0)
        return due != NULL;
    pass->next = json_integer_value(json_array_get(due, json_array_size(due) - 1)) + 1;
    AUTO_FREE char *rowids = json_encode(due);
    return (rule->dated_by ? delete_listed : delete_rows)(store, rule, rowids, err);
}

bool retention_delete_attempts(struct store *store, const char *rowids, struct error *err)
{
    return delete_listed(store, &rules[ENROLLMENTS], rowids, err);
}

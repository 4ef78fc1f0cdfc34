#include "portal/spend/sum_store.h"

#include "base/json.h"
#include "portal/db/sql.h"
#include "portal/spend/state_store.h"

#include <stdlib.h>

#define APPLIED(generation)                                                                        \
    "(" generation " NOT IN (SELECT n FROM spend_editions WHERE NOT applied))"
#define COUNTS APPLIED("born") " AND (died = 0 OR NOT " APPLIED("died") ")"
#define GROUP " WHERE month = ?1 AND detailed IN (0, 1) AND owner = ?2 AND currency = ?3"
#define ENDED " FROM spend_sums WHERE died <> 0 AND detailed = 0 AND " APPLIED("died")

#define BILLED "SELECT owner, series, currency, covered, model, kind, location FROM spend_sums"
#define ESTIMATED "SELECT owner, series, 'USD', 0, model, kind, '' FROM spend_estimates"
#define OF_MONTH " WHERE month = ?1 AND detailed = ?2"
#define OF_OWNERS " AND owner IN (SELECT value FROM json_each(?3))"

/* Steps from one location in the index to the next, so that the allowed ones are never read. */
#define ELSEWHERE                                                                                  \
    "WITH RECURSIVE used (place) AS (SELECT '' UNION ALL SELECT (SELECT min(location)"             \
    "  FROM spend_sums WHERE month = ?1 AND location <> '' AND location > place)"                  \
    "  FROM used WHERE place IS NOT NULL) " BILLED " INDEXED BY spend_sums_by_location" OF_MONTH   \
    " AND location <> '' AND location IN"                                                          \
    "  (SELECT place FROM used WHERE place NOT IN (SELECT value FROM json_each(?3)))"

enum {
    GROUPS_PER_SWEEP = 100
};

static struct series series_at(const struct rows *rows, int column)
{
    struct series series;
    series.bytes = sql_bytes(rows, column, &series.length);
    return series;
}

static bool visit_sums(struct store *store, const char *sql, struct sum_selection selection,
                       sum_visitor *visit, void *context, struct error *err)
{
    const char *list = selection.allowed_in ? selection.allowed_in : selection.owners;
    struct sql_values values =
        VALUES(NUMBER(selection.month), NUMBER(selection.detailed), TEXT(list));
    values.count -= !list;
    struct rows rows = sql_select(store, sql, values);
    struct sum sum = {selection.month, selection.detailed, .model = "", .kind = "", .location = ""};
    while (sql_next(&rows)) {
        sum.owner = sql_text(&rows, 0);
        sum.series = series_at(&rows, 1);
        sum.currency = sql_text(&rows, 2);
        sum.covered = sql_number(&rows, 3);
        if (sum.detailed) {
            sum.model = sql_text(&rows, 4);
            sum.kind = sql_text(&rows, 5);
            sum.location = sql_text(&rows, 6);
        }
        visit(context, &sum);
    }
    return sql_finish(&rows, err);
}

bool store_each_billed(struct store *store, struct sum_selection selection, sum_visitor *visit,
                       void *context, struct error *err)
{
    const char *sql = selection.allowed_in ? ELSEWHERE " AND " COUNTS
                      : selection.owners   ? BILLED OF_MONTH OF_OWNERS " AND " COUNTS
                                           : BILLED OF_MONTH " AND " COUNTS;
    return visit_sums(store, sql, selection, visit, context, err);
}

bool store_each_estimated(struct store *store, struct sum_selection selection, sum_visitor *visit,
                          void *context, struct error *err)
{
    return visit_sums(store, selection.owners ? ESTIMATED OF_MONTH OF_OWNERS : ESTIMATED OF_MONTH,
                      selection, visit, context, err);
}

bool store_retire_sums(struct store *store, int64_t generation, struct group group,
                       struct error *err)
{
    const struct sql_values values =
        VALUES(NUMBER(group.month), TEXT(group.project), TEXT(group.currency), NUMBER(generation));
    return sql_run(store, "DELETE FROM spend_sums" GROUP " AND born <> ?4 AND NOT (" COUNTS ")",
                   values, err) &&
           sql_run(store, "UPDATE spend_sums SET died = ?4" GROUP, values, err);
}

bool store_add_sum(struct store *store, int64_t generation, const struct sum *sum,
                   struct error *err)
{
    return sql_run(store, "INSERT INTO spend_sums VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?)",
                   VALUES(NUMBER(sum->month), NUMBER(sum->detailed), TEXT(sum->owner),
                          TEXT(sum->currency), NUMBER(generation), TEXT(sum->model),
                          TEXT(sum->kind), TEXT(sum->location), NUMBER(sum->covered),
                          BYTES(sum->series.bytes, sum->series.length)),
                   err);
}

bool store_has_ended_sums(struct store *store, bool *any, struct error *err)
{
    int64_t found = 0;
    const bool fine = sql_get_number(store, "SELECT 1" ENDED " LIMIT 1", NO_VALUES, &found, err);
    *any = found != 0;
    return fine;
}

/* One group at a time: given a list of them, SQLite would read the whole month for each sweep. */
bool store_sweep_sums(struct store *store, struct error *err)
{
    bool fine = true;
    for (int i = 0; fine && i < GROUPS_PER_SWEEP; i++) {
        struct rows ended =
            sql_select(store, "SELECT month, owner, currency, born" ENDED " LIMIT 1", NO_VALUES);
        if (!sql_next(&ended))
            return sql_finish(&ended, err);
        const int64_t month = sql_number(&ended, 0);
        AUTO_FREE char *owner = xstrdup(sql_text(&ended, 1));
        AUTO_FREE char *currency = xstrdup(sql_text(&ended, 2));
        const int64_t born = sql_number(&ended, 3);
        fine = sql_finish(&ended, err) &&
               sql_run(store, "DELETE FROM spend_sums" GROUP " AND born = ?4",
                       VALUES(NUMBER(month), TEXT(owner), TEXT(currency), NUMBER(born)), err);
    }
    return fine;
}

bool store_add_estimate(struct store *store, const struct sum *sum, int slot, decimal amount,
                        struct error *err)
{
    const struct sql_values key = VALUES(NUMBER(sum->month), NUMBER(sum->detailed),
                                         TEXT(sum->owner), TEXT(sum->model), TEXT(sum->kind));
    AUTO_BUF struct buf series = {0};
    struct rows rows =
        sql_select(store, ESTIMATED OF_MONTH " AND owner = ?3 AND model = ?4 AND kind = ?5", key);
    if (sql_next(&rows)) {
        const struct series stored = series_at(&rows, 1);
        buf_add_bytes(&series, sql_or_empty(stored.bytes), stored.length);
    }
    series_add(&series, slot, amount);
    return sql_finish(&rows, err) &&
           sql_run(store,
                   "INSERT INTO spend_estimates VALUES (NULL, ?, ?, ?, ?, ?, ?)"
                   " ON CONFLICT DO UPDATE SET series = excluded.series",
                   VALUES(NUMBER(sum->month), NUMBER(sum->detailed), TEXT(sum->owner),
                          TEXT(sum->model), TEXT(sum->kind), BYTES(series.data, series.length)),
                   err) &&
           (sum->detailed ||
            sql_run(store, "UPDATE spend_state SET estimated = now()", NO_VALUES, err));
}

bool store_count_other_models(struct store *store, const struct sum *sum, int64_t *count,
                              struct error *err)
{
    return sql_get_number(store,
                          "SELECT count(*) FROM spend_estimates WHERE month = ? AND detailed = 1"
                          " AND owner = ? AND model <> ? AND kind = ''",
                          VALUES(NUMBER(sum->month), TEXT(sum->owner), TEXT(sum->model)), count,
                          err);
}

/* A generation that nobody has worked on for this long may be replaced by another. */
#define IDLE_LIMIT (10 * SECOND)

bool store_take_generation(struct store *store, const struct import *import,
                           struct generation *generation, struct error *err)
{
    struct rows rows = sql_select(store,
                                  "SELECT n, import, touched, month, currency, project, bundles,"
                                  " changes FROM spend_editions ORDER BY n DESC LIMIT 1",
                                  NO_VALUES);
    const bool open = sql_next(&rows) && sql_number(&rows, 2) != 0;
    const bool own = open && sql_number(&rows, 1) == import->rowid;
    const bool busy = open && llabs(store_now(store) - sql_number(&rows, 2)) < IDLE_LIMIT;
    if (own)
        *generation = (struct generation){sql_number(&rows, 0),
                                          false,
                                          (int)sql_number(&rows, 3),
                                          xstrdup(sql_text(&rows, 4)),
                                          xstrdup(sql_text(&rows, 5)),
                                          sql_number(&rows, 6),
                                          json_loads(sql_text(&rows, 7), 0, NULL)};
    if (!sql_finish(&rows, err))
        return false;
    if (own || busy)
        return true;
    *generation = (struct generation){.is_new = true, .month = -1, .changes = json_array()};
    return sql_get_number(
        store, "INSERT INTO spend_editions (import, touched) VALUES (?, now()) RETURNING n",
        VALUES(NUMBER(import->rowid)), &generation->number, err);
}

void generation_free(struct generation *generation)
{
    free(generation->currency);
    free(generation->project);
    json_decref(generation->changes);
}

bool store_next_group(struct store *store, const struct import *import,
                      struct generation *generation, bool *found, struct error *err)
{
    AUTO_FREE char *currency = string_take(&generation->currency);
    AUTO_FREE char *project = string_take(&generation->project);
    struct rows rows = sql_select(
        store,
        "SELECT month, currency, project FROM spend_bundles WHERE import = ?"
        " AND (month, currency, project) > (?, ?, ?) ORDER BY month, currency, project LIMIT 1",
        VALUES(NUMBER(import->rowid), NUMBER(generation->month), TEXT(currency), TEXT(project)));
    *found = sql_next(&rows);
    if (*found) {
        generation->month = (int)sql_number(&rows, 0);
        generation->currency = xstrdup(sql_text(&rows, 1));
        generation->project = xstrdup(sql_text(&rows, 2));
    }
    return sql_finish(&rows, err);
}

bool store_save_generation(struct store *store, const struct generation *generation,
                           struct error *err)
{
    AUTO_FREE char *changes = json_encode(generation->changes);
    return sql_run(store,
                   "UPDATE spend_editions SET touched = now(), month = ?, currency = ?,"
                   " project = ?, bundles = ?, changes = ? WHERE n = ?",
                   VALUES(NUMBER(generation->month), TEXT(generation->currency),
                          TEXT(generation->project), NUMBER(generation->bundles), TEXT(changes),
                          NUMBER(generation->number)),
                   err);
}

bool store_end_generation(struct store *store, const struct import *import,
                          const struct generation *generation, struct error *err)
{
    AUTO_FREE char *changes = json_encode(generation->changes);
    return sql_run(store,
                   "UPDATE spend_editions SET touched = 0, changes = '', applied = ? WHERE n = ?",
                   VALUES(NUMBER(import->state != IMPORT_DROPPED), NUMBER(generation->number)),
                   err) &&
           (import->state == IMPORT_UNDONE ||
            sql_run(store, "UPDATE spend_imports SET edition = ?, changes = ? WHERE n = ?",
                    VALUES(NUMBER(generation->number), TEXT(changes), NUMBER(import->rowid)),
                    err)) &&
           store_save_import(store, import, err) && store_revise_spend(store, err);
}

#include "portal/google/model_call_store.h"

#include "base/json.h"
#include "portal/db/sql.h"
#include "portal/users/assignments.h"

bool store_take_model_call(struct store *store, const char *id, bool *is_new, struct error *err)
{
    const bool fine =
        sql_run(store, "INSERT OR IGNORE INTO model_calls VALUES (?)", VALUES(TEXT(id)), err);
    *is_new = fine && sql_changes(store) == 1;
    return fine;
}

bool store_project_owner(struct store *store, const char *project, int day, struct strlist *owner,
                         struct error *err)
{
    return sql_get_texts(store,
                         "SELECT user FROM assignments AS had WHERE kind = ?1 AND key = fold(?2)"
                         " AND key <> '' AND since = (SELECT max(since) FROM assignments"
                         "  WHERE user = had.user AND kind = ?1 AND since <= ?3)"
                         " ORDER BY since DESC, made DESC LIMIT 1",
                         VALUES(NUMBER(ASSIGNED_PROJECT), TEXT(project), NUMBER(day)), owner, err);
}

bool store_latest_project(struct store *store, struct strlist *project, struct error *err)
{
    return sql_get_texts(store,
                         "SELECT project FROM users WHERE project <> '' ORDER BY n DESC LIMIT 1",
                         NO_VALUES, project, err);
}

json_t *store_log_cursors(struct store *store, const char *resource, struct error *err)
{
    struct rows rows = sql_select(
        store,
        "SELECT name, through, tried FROM (SELECT ?1 AS name WHERE ?1 <> '' UNION"
        "  SELECT 'projects/' || lower(project) FROM users WHERE ?1 = '' AND project <> '')"
        " LEFT JOIN log_cursors ON resource = name ORDER BY ifnull(tried, 0), through, name",
        VALUES(TEXT(resource)));
    AUTO_JSON json_t *cursors = json_array();
    while (sql_next(&rows))
        json_array_append_new(cursors,
                              json_pack("{sosIsb}", "resource", json_from_text(sql_text(&rows, 0)),
                                        "through", (json_int_t)sql_number(&rows, 1), "refused",
                                        sql_number(&rows, 2) != 0));
    return sql_finish(&rows, err) ? json_incref(cursors) : NULL;
}

static bool change_cursors(struct store *store, const char *sql, const json_t *resources,
                           int64_t time, struct error *err)
{
    AUTO_FREE char *names = json_encode(resources);
    return sql_run(store, sql, VALUES(NUMBER(time), TEXT(names)), err);
}

bool store_advance_log_cursors(struct store *store, const json_t *resources, int64_t through,
                               struct error *err)
{
    return change_cursors(store, "REPLACE INTO log_cursors SELECT value, ?, 0 FROM json_each(?)",
                          resources, through, err);
}

bool store_refuse_log_cursors(struct store *store, const json_t *resources, int64_t from,
                              struct error *err)
{
    return change_cursors(store,
                          "INSERT INTO log_cursors SELECT value, ?, now() FROM json_each(?)"
                          " WHERE true ON CONFLICT DO UPDATE SET tried = now()",
                          resources, from, err);
}

#include "portal/google/source_store.h"

#include "base/json.h"
#include "base/text.h"
#include "portal/db/sql.h"
#include "portal/users/assignments.h"

#include <inttypes.h>

#define OF_PULL(name) "SELECT succeeded, 1, error, '', '' FROM pulls WHERE source = '" name "'"
#define TROUBLED_RUNS                                                                              \
    " FROM provisions WHERE state IN ('running', 'failed') AND error <> ''"                        \
    " AND (SELECT users.state FROM users WHERE email = user) = 'active'"
#define TROUBLED_VMS " FROM vms WHERE machine_error <> ''"

/* Each query gives the time of the last success and the number of current errors. It then gives one
 * of those errors, with the person or VM and the step that it concerns. */
static const struct {
    const char *name; /* part of the API */
    const char *title;
    const char *query;
} sources[] = {
    [GOOGLE_PROVISIONING] = {"provisioning", "Provisioning",
                             "SELECT (SELECT max(due) FROM provisions WHERE state = 'done'),"
                             " (SELECT count(*)" TROUBLED_RUNS
                             "), error, user, step FROM (SELECT 1)"
                             " LEFT JOIN (SELECT error, user, step" TROUBLED_RUNS
                             " ORDER BY due DESC LIMIT 1)"},
    [GOOGLE_COMPUTE] = {"compute", "Compute Engine",
                        "SELECT (SELECT max(machine_checked) FROM vms),"
                        " (SELECT count(*)" TROUBLED_VMS
                        "), machine_error, name, '' FROM (SELECT 1)"
                        " LEFT JOIN (SELECT machine_error, name" TROUBLED_VMS " LIMIT 1)"},
    [GOOGLE_BILLING] = {"billing", "Billing export", OF_PULL("billing")},
    [GOOGLE_LOGS] = {"logs", "Model call logs", OF_PULL("logs")},
};

const char *source_title(enum source source)
{
    return sources[source].title;
}

bool source_is_on(const struct google_settings *settings, enum source source)
{
    const bool on[GOOGLE_SOURCES] = {[GOOGLE_PROVISIONING] = *settings->folder,
                                     [GOOGLE_COMPUTE] = google_is_on(settings),
                                     [GOOGLE_BILLING] = *settings->billing_table,
                                     [GOOGLE_LOGS] = !text_equal(settings->logs, LOGS_OFF)};
    return on[source];
}

static char *describe_errors(const struct rows *rows)
{
    const int64_t others = sql_number(rows, 1) - 1;
    const char *subject = sql_text(rows, 3);
    const char *step = sql_text(rows, 4);
    struct buf text = {0};
    if (*subject)
        buf_printf(&text, "%s%s%s: ", subject, *step ? ", at " : "", step);
    buf_add(&text, sql_text(rows, 2));
    if (others > 0)
        buf_printf(&text, " (and %" PRId64 " more)", others);
    return buf_take(&text);
}

static bool add_source(struct store *store, enum source source, json_t *list, struct error *err)
{
    struct rows rows = sql_select(store, sources[source].query, NO_VALUES);
    if (sql_next(&rows)) {
        AUTO_FREE char *error = describe_errors(&rows);
        json_array_append_new(list, json_pack("{sssssoso}", "name", sources[source].name, "title",
                                              sources[source].title, "last_success",
                                              json_from_time(sql_number(&rows, 0)), "error",
                                              json_from_text(error)));
    }
    return sql_finish(&rows, err);
}

json_t *store_sources(struct store *store, const struct google_settings *settings,
                      struct error *err)
{
    AUTO_JSON json_t *list = json_array();
    for (enum source source = 0; source < GOOGLE_SOURCES; source++)
        if (source_is_on(settings, source) && !add_source(store, source, list, err))
            return NULL;
    return json_incref(list);
}

bool store_note_pull(struct store *store, enum source source, bool succeeded,
                     const struct error *fault, struct error *err)
{
    AUTO_FREE char *error = fault ? error_sentence(fault) : NULL;
    return sql_run(store,
                   "UPDATE pulls SET succeeded = iif(?, now(), succeeded), error = ?"
                   " WHERE source = ?",
                   VALUES(NUMBER(succeeded), TEXT(error), TEXT(sources[source].name)), err);
}

json_t *store_pull_place(struct store *store, enum source source, struct error *err)
{
    AUTO_STRLIST struct strlist place = {0};
    if (!sql_get_texts(store, "SELECT place FROM pulls WHERE source = ?",
                       VALUES(TEXT(sources[source].name)), &place, err))
        return NULL;
    json_t *object = place.count ? json_loads(place.items[0], 0, NULL) : NULL;
    return object ? object : json_object();
}

bool store_set_pull_place(struct store *store, enum source source, const json_t *place,
                          struct error *err)
{
    AUTO_FREE char *text = json_encode(place);
    return sql_run(store, "UPDATE pulls SET place = ? WHERE source = ?",
                   VALUES(TEXT(text), TEXT(sources[source].name)), err);
}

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

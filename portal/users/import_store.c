#include "portal/users/import_store.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"
#include "portal/users/blocking_store.h"
#include "portal/users/store.h"

#include <inttypes.h>

#define SELECT_IMPORT                                                                              \
    "SELECT n, id, state AS status, file, actor, reason, address, total, done, spared"             \
    " FROM people_imports"

enum {
    ROWS_PER_COMMIT = 100
};

struct import {
    int64_t n;
    json_t *row; /* NULL if none was found */
};

static void import_free(struct import *import)
{
    json_decref(import->row);
}
#define AUTO_IMPORT AUTO(import_free)

static bool read_import(struct rows rows, struct import *import, struct error *err)
{
    if (sql_next(&rows))
        *import = (struct import){sql_number(&rows, 0), sql_object(&rows, 1)};
    return sql_finish(&rows, err);
}

static bool require(struct store *store, const struct actor *by, const char *id,
                    struct import *import, struct error *err)
{
    if (!read_import(sql_select(store, SELECT_IMPORT " WHERE id = ? AND actor = ?",
                                VALUES(TEXT(id), TEXT(by->name))),
                     import, err))
        return false;
    if (import->row)
        return true;
    error_set(err, ERROR_NOT_FOUND, "you have no import \"%s\"", id);
    return advise(err, "One that is not accepted within a day is dropped. Start again.");
}

static bool is_staging(const struct import *import)
{
    return text_equal(json_text(import->row, "status"), "staging");
}

bool store_start_people_import(struct store *store, const struct actor *by,
                               const struct new_people_import *import, struct error *err)
{
    return sql_run(store,
                   "DELETE FROM people_import_rows WHERE import IN (SELECT n FROM people_imports"
                   " WHERE state = 'staging' AND started < now() - ?)",
                   VALUES(NUMBER(DAY)), err) &&
           sql_run(store,
                   "DELETE FROM people_imports WHERE state = 'staging' AND started < now() - ?",
                   VALUES(NUMBER(DAY)), err) &&
           sql_run(store,
                   "INSERT INTO people_imports (id, actor, address, file, reason, started, total)"
                   " VALUES (?, ?, ?, ?, ?, now(), ?)",
                   VALUES(TEXT(import->id), TEXT(by->name), TEXT(by->address), TEXT(import->file),
                          TEXT(import->reason), NUMBER(import->total)),
                   err);
}

bool store_stage_people(struct store *store, const struct actor *by, const char *id, int64_t from,
                        const json_t *rows, struct error *err)
{
    AUTO_IMPORT struct import import = {0};
    if (!require(store, by, id, &import, err))
        return false;
    const int64_t total = json_number(import.row, "total");
    if (!is_staging(&import) || from < 0 || from > total - (int64_t)json_array_size(rows)) {
        error_set(err, ERROR_CONFLICT, "the import has no room for these rows");
        return advise(err, "It takes %" PRId64 ", counted from 0, until it is accepted.", total);
    }
    AUTO_FREE char *list = json_encode(rows);
    return sql_run(store,
                   "INSERT OR REPLACE INTO people_import_rows"
                   " SELECT ?, ? + key, value FROM json_each(?)",
                   VALUES(NUMBER(import.n), NUMBER(from), TEXT(list)), err);
}

bool store_accept_people_import(struct store *store, const struct actor *by, const char *id,
                                struct error *err)
{
    AUTO_IMPORT struct import import = {0};
    int64_t staged = 0;
    if (!require(store, by, id, &import, err) ||
        !sql_get_number(store, "SELECT count(*) FROM people_import_rows WHERE import = ?",
                        VALUES(NUMBER(import.n)), &staged, err))
        return false;
    if (!is_staging(&import))
        return true;
    if (staged != json_number(import.row, "total")) {
        error_set(err, ERROR_CONFLICT,
                  "only %" PRId64 " of the import's %" PRId64 " rows have come", staged,
                  json_number(import.row, "total"));
        return advise(err, "Nothing was changed. Send the rest, or start again.");
    }
    return sql_run(store, "UPDATE people_imports SET state = 'accepted' WHERE n = ?",
                   VALUES(NUMBER(import.n)), err) &&
           store_record(
               store, by,
               (struct event_draft){EVENT_USERS_IMPORTED, json_text(import.row, "file"),
                                    .detail = json_pack("{sI}", "changes", (json_int_t)staged)},
               err);
}

static bool add_or_set(struct store *store, const struct actor *by, const json_t *row,
                       struct error *err)
{
    const struct new_user user = {json_text(row, "email"),
                                  json_string_value(json_object_get(row, "name")),
                                  json_string_value(json_object_get(row, "team")),
                                  .project = json_string_value(json_object_get(row, "project"))};
    bool exists = false;
    bool changed = false;
    return store_user_exists(store, user.email, &exists, err) &&
           (exists ? store_set_user(store, by, &user, &changed, err)
                   : store_add_user(store, by, &user, err));
}

/* The importer may have been revoked since, and this person be the last admin by now. That must
 * not hold up the other rows for ever. */
static bool suspend(struct store *store, const struct change *change, int64_t *spared,
                    struct error *err)
{
    bool changed = false;
    if (!store_begin_step(store, err))
        return false;
    const bool done = store_suspend_user(store, change, &changed, err);
    if (!store_end_step(store, done, err) || (!done && err->code != ERROR_CONFLICT))
        return false;
    error_clear(err);
    *spared += !done;
    return true;
}

bool store_advance_people_import(struct store *store, int64_t lease, struct error *err)
{
    AUTO_IMPORT struct import import = {0};
    AUTO_STRLIST struct strlist bodies = {0};
    if (!read_import(sql_select(store,
                                SELECT_IMPORT " WHERE state = 'accepted' ORDER BY done = 0, n",
                                NO_VALUES),
                     &import, err) ||
        !sql_get_texts(store,
                       "SELECT body FROM people_import_rows WHERE import = ?"
                       " ORDER BY position LIMIT ?",
                       VALUES(NUMBER(import.n), NUMBER(ROWS_PER_COMMIT)), &bodies, err))
        return false;
    if (!import.row)
        return true;

    const struct actor by = {
        json_text(import.row, "actor"), json_text(import.row, "address"), {1U << ROLE_ADMIN}};
    int64_t spared = 0;
    for (size_t i = 0; i < bodies.count; i++) {
        AUTO_JSON json_t *row = json_loads(bodies.items[i], 0, NULL);
        const struct change change = {&by, json_text(row, "email"), json_text(import.row, "reason"),
                                      .lease = lease};
        if (!(json_flag(row, "suspend") ? suspend(store, &change, &spared, err)
                                        : add_or_set(store, &by, row, err)))
            return false;
    }
    const int64_t done =
        LESSER(json_number(import.row, "done") + ROWS_PER_COMMIT, json_number(import.row, "total"));
    store_notify(store, PEOPLE_IMPORT_TOPIC);
    return sql_run(store, "DELETE FROM people_import_rows WHERE import = ? AND position < ?",
                   VALUES(NUMBER(import.n), NUMBER(done)), err) &&
           sql_run(store,
                   "UPDATE people_imports SET done = ?1, spared = spared + ?2,"
                   " state = iif(?1 = total, 'done', state) WHERE n = ?3",
                   VALUES(NUMBER(done), NUMBER(spared), NUMBER(import.n)), err);
}

json_t *store_people_import(struct store *store, const struct actor *by, const char *id,
                            struct error *err)
{
    AUTO_IMPORT struct import import = {0};
    return require(store, by, id, &import, err) ? json_incref(import.row) : NULL;
}

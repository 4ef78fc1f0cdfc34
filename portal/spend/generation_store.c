#include "portal/spend/generation_store.h"

#include "base/json.h"
#include "portal/db/sql.h"
#include "portal/spend/state_store.h"

#include <stdlib.h>

/* An edition that nobody has worked on for this long gives way. */
#define IDLE_LIMIT (10 * SECOND)

bool store_take_edition(struct store *store, const struct import *import, struct edition *edition,
                        struct error *err)
{
    struct rows rows = sql_select(store,
                                  "SELECT n, import, touched, month, currency, project, bundles,"
                                  " changes FROM spend_editions ORDER BY n DESC LIMIT 1",
                                  NO_VALUES);
    const bool open = sql_next(&rows) && sql_number(&rows, 2) != 0;
    const bool own = open && sql_number(&rows, 1) == import->rowid;
    const bool busy = open && llabs(store_now(store) - sql_number(&rows, 2)) < IDLE_LIMIT;
    if (own)
        *edition = (struct edition){sql_number(&rows, 0),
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
    *edition = (struct edition){.is_new = true, .month = -1, .changes = json_array()};
    return sql_get_number(
        store, "INSERT INTO spend_editions (import, touched) VALUES (?, now()) RETURNING n",
        VALUES(NUMBER(import->rowid)), &edition->number, err);
}

void edition_free(struct edition *edition)
{
    free(edition->currency);
    free(edition->project);
    json_decref(edition->changes);
}

bool store_next_group(struct store *store, const struct import *import, struct edition *edition,
                      bool *found, struct error *err)
{
    AUTO_FREE char *currency = string_take(&edition->currency);
    AUTO_FREE char *project = string_take(&edition->project);
    struct rows rows = sql_select(
        store,
        "SELECT month, currency, project FROM spend_bundles WHERE import = ?"
        " AND (month, currency, project) > (?, ?, ?) ORDER BY month, currency, project LIMIT 1",
        VALUES(NUMBER(import->rowid), NUMBER(edition->month), TEXT(currency), TEXT(project)));
    *found = sql_next(&rows);
    if (*found) {
        edition->month = (int)sql_number(&rows, 0);
        edition->currency = xstrdup(sql_text(&rows, 1));
        edition->project = xstrdup(sql_text(&rows, 2));
    }
    return sql_finish(&rows, err);
}

bool store_save_edition(struct store *store, const struct edition *edition, struct error *err)
{
    AUTO_FREE char *changes = json_encode(edition->changes);
    return sql_run(store,
                   "UPDATE spend_editions SET touched = now(), month = ?, currency = ?,"
                   " project = ?, bundles = ?, changes = ? WHERE n = ?",
                   VALUES(NUMBER(edition->month), TEXT(edition->currency), TEXT(edition->project),
                          NUMBER(edition->bundles), TEXT(changes), NUMBER(edition->number)),
                   err);
}

bool store_end_edition(struct store *store, const struct import *import,
                       const struct edition *edition, struct error *err)
{
    AUTO_FREE char *changes = json_encode(edition->changes);
    return sql_run(store,
                   "UPDATE spend_editions SET touched = 0, changes = '', applied = ? WHERE n = ?",
                   VALUES(NUMBER(import->state != IMPORT_DROPPED), NUMBER(edition->number)), err) &&
           (import->state == IMPORT_UNDONE ||
            sql_run(store, "UPDATE spend_imports SET edition = ?, changes = ? WHERE n = ?",
                    VALUES(NUMBER(edition->number), TEXT(changes), NUMBER(import->rowid)), err)) &&
           store_save_import(store, import, err) && store_revise_spend(store, err);
}

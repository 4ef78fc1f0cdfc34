#include "portal/spend/import_store.h"

#include "base/json.h"
#include "base/text.h"
#include "portal/db/sql.h"

#define ABANDONED                                                                                  \
    " FROM spend_imports WHERE state IN ('staging', 'closed', 'dropped')"                          \
    " AND touched < now() - iif(state = 'dropped', 60000, 3600000)"

static const char *const state_names[] = {"staging", "closed", "applied", "undone", "dropped"};

bool store_open_import(struct store *store, const struct actor *by, const char *id,
                       const json_t *files, bool dry_run, struct error *err)
{
    AUTO_FREE char *names = json_encode(files);
    return sql_run(store,
                   "INSERT INTO spend_imports (id, state, actor, time, touched, dry_run, files)"
                   " VALUES (?, 'staging', ?, now(), now(), ?, ?)",
                   VALUES(TEXT(id), TEXT(by->name), NUMBER(dry_run), TEXT(names)), err);
}

bool store_find_import(struct store *store, const char *id, struct import *import,
                       struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT n, state, dry_run, rows, bundles FROM spend_imports WHERE id = ?",
                   VALUES(TEXT(id)));
    const bool found = sql_next(&rows);
    if (found)
        *import = (struct import){id,
                                  sql_number(&rows, 0),
                                  IMPORT_STAGING,
                                  sql_number(&rows, 2) != 0,
                                  sql_number(&rows, 3),
                                  sql_number(&rows, 4)};
    while (found && import->state < IMPORT_DROPPED &&
           !text_equal(state_names[import->state], sql_text(&rows, 1)))
        import->state++;
    if (!sql_finish(&rows, err))
        return false;
    if (found)
        return true;
    error_set(err, ERROR_NOT_FOUND, "there is no import \"%s\"", id);
    return advise(err, "Find its id with 'sandbox-admin spend imports'.");
}

bool store_save_import(struct store *store, const struct import *import, struct error *err)
{
    return sql_run(
        store,
        "UPDATE spend_imports SET state = ?, rows = ?, bundles = ?, touched = now() WHERE n = ?",
        VALUES(TEXT(state_names[import->state]), NUMBER(import->rows), NUMBER(import->bundles),
               NUMBER(import->rowid)),
        err);
}

#define LIST "SELECT id, time, actor, dry_run, state, rows, files, changes FROM spend_imports"

static json_t *read_listed_import(const struct rows *rows)
{
    json_t *changes = sql_json(rows, 7);
    AUTO_STRLIST struct strlist months = {0};
    size_t i = 0;
    const json_t *change = NULL;
    json_array_foreach (changes, i, change)
        if (!strlist_has(&months, json_text(change, "month")))
            strlist_add(&months, json_text(change, "month"));
    return json_pack("{sssosssssIsososo}", "id", sql_text(rows, 0), "time",
                     json_from_time(sql_number(rows, 1)), "actor", sql_text(rows, 2), "status",
                     sql_number(rows, 3) ? "dry_run" : sql_text(rows, 4), "rows",
                     (json_int_t)sql_number(rows, 5), "months", json_from_texts(&months), "files",
                     sql_json(rows, 6), "changes", changes);
}

json_t *store_list_imports(struct store *store, const char *id, struct error *err)
{
    struct rows rows =
        id ? sql_select(store, LIST " WHERE id = ?", VALUES(TEXT(id)))
           : sql_select(store, LIST " WHERE state IN ('applied', 'undone') ORDER BY edition DESC",
                        NO_VALUES);
    AUTO_JSON json_t *imports = json_array();
    while (sql_next(&rows))
        json_array_append_new(imports, read_listed_import(&rows));
    return sql_finish(&rows, err) ? json_incref(imports) : NULL;
}

bool store_add_bundle(struct store *store, const struct import *import, const struct bundle *bundle,
                      struct error *err)
{
    return sql_run(store,
                   "INSERT INTO spend_bundles VALUES (NULL, ?, ?, ?, fold(?), ?, fold(?), ?)",
                   VALUES(NUMBER(import->rowid), NUMBER(bundle->group.month),
                          TEXT(bundle->group.currency), TEXT(bundle->group.project),
                          NUMBER(bundle->part), TEXT(bundle->account), TEXT(bundle->charges)),
                   err);
}

bool store_add_span(struct store *store, const struct import *import, const struct bundle *bundle,
                    decimal rate, struct error *err)
{
    const struct decimal_text rate_text = decimal_exact(rate);
    return sql_run(
        store,
        "INSERT INTO spend_spans VALUES (?, ?, ?, ?, fold(?), ?, ?, ?, ?) ON CONFLICT"
        " DO UPDATE SET start = min(start, excluded.start), end = max(end, excluded.end)",
        VALUES(NUMBER(import->rowid), NUMBER(bundle->group.month), TEXT(bundle->group.currency),
               NUMBER(bundle->part), TEXT(bundle->account), NUMBER(bundle->kind),
               NUMBER(bundle->span.start), NUMBER(bundle->span.end), TEXT(rate_text.text)),
        err);
}

bool store_pad_invoices(struct store *store, struct import *import, struct error *err)
{
    if (!sql_run(store,
                 "INSERT INTO spend_bundles SELECT DISTINCT NULL, ?1, month, currency, project,"
                 "  span.part, span.account, '' FROM spend_spans AS span"
                 " CROSS JOIN spend_bundles AS other USING (month, currency)"
                 " WHERE span.import = ?1 AND kind = ?2 AND NOT EXISTS (SELECT 1 FROM spend_bundles"
                 "  WHERE import = ?1 AND month = span.month AND currency = span.currency"
                 "  AND project = other.project AND part = span.part AND account = span.account)",
                 VALUES(NUMBER(import->rowid), NUMBER(SOURCE_INVOICE)), err))
        return false;
    import->bundles += sql_changes(store);
    return true;
}

bool store_each_bundle(struct store *store, const struct import *import, struct group group,
                       bool (*visit)(void *context, const struct bundle *bundle, struct error *err),
                       void *context, struct error *err)
{
    struct rows rows = sql_select(
        store,
        "SELECT part, account, charges, import, time, kind, start, end FROM spend_bundles"
        " CROSS JOIN spend_imports ON spend_imports.n = import"
        " LEFT JOIN spend_spans USING (import, month, currency, part, account)"
        " WHERE month = ? AND currency = ? AND project = ? AND (state = 'applied' OR import = ?)"
        " ORDER BY state <> 'applied', edition, part, account",
        VALUES(NUMBER(group.month), TEXT(group.currency), TEXT(group.project),
               NUMBER(import->rowid)));
    bool fine = true;
    while (fine && sql_next(&rows))
        fine = visit(context,
                     &(struct bundle){group,
                                      sql_number(&rows, 0),
                                      sql_text(&rows, 1),
                                      sql_text(&rows, 2),
                                      sql_number(&rows, 3),
                                      sql_number(&rows, 4),
                                      (enum source_kind)sql_number(&rows, 5),
                                      {sql_number(&rows, 6), sql_number(&rows, 7)}},
                     err);
    return sql_finish(&rows, err) && fine;
}

bool store_number_item(struct store *store, const char *const texts[3], int32_t *item,
                       struct error *err)
{
    const struct sql_values values = VALUES(TEXT(texts[0]), TEXT(texts[1]), TEXT(texts[2]));
    int64_t number = 0;
    const bool fine =
        sql_get_number(store,
                       "SELECT n FROM spend_items WHERE service = ? AND sku = ? AND location = ?",
                       values, &number, err) &&
        (number ||
         sql_get_number(store, "INSERT INTO spend_items VALUES (NULL, ?, ?, ?) RETURNING n", values,
                        &number, err));
    *item = (int32_t)number;
    return fine;
}

bool store_read_item(struct store *store, int32_t item, struct strlist *texts, struct error *err)
{
    struct rows rows = sql_select(
        store, "SELECT service, sku, location FROM spend_items WHERE n = ?", VALUES(NUMBER(item)));
    const bool found = sql_next(&rows);
    for (int column = 0; column < 3; column++)
        strlist_add(texts, found ? sql_text(&rows, column) : "");
    return sql_finish(&rows, err);
}

bool store_has_dropped_imports(struct store *store, bool *any, struct error *err)
{
    int64_t import = 0;
    const bool fine =
        sql_get_number(store, "SELECT n" ABANDONED " LIMIT 1", NO_VALUES, &import, err);
    *any = import != 0;
    return fine;
}

bool store_sweep_imports(struct store *store, struct error *err)
{
    int64_t import = 0;
    if (!sql_get_number(store, "SELECT n" ABANDONED " LIMIT 1", NO_VALUES, &import, err))
        return false;
    /* The row itself stays, so that its number is never given to another. */
    const struct sql_values it = VALUES(NUMBER(import));
    return sql_run(store,
                   "DELETE FROM spend_bundles WHERE n IN"
                   " (SELECT n FROM spend_bundles WHERE import = ? LIMIT 200)",
                   it, err) &&
           sql_run(store, "DELETE FROM spend_spans WHERE import = ?", it, err) &&
           sql_run(store,
                   "UPDATE spend_imports SET state = iif(EXISTS (SELECT 1 FROM spend_bundles"
                   " WHERE import = ?1), 'dropped', 'swept') WHERE n = ?1",
                   it, err);
}

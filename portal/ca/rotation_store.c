#include "portal/ca/rotation_store.h"

#include "portal/db/store.h"
#include "portal/query/table.h"

const struct table stragglers_table = {
    &stragglers_resource,
    .rowid = "rowid",
    .has_gaps = true,
    .columns = COLUMNS({"status", .value = CERTIFICATE_STATUS}),
};

#define ROTATION "rotation"

bool store_rotation(struct store *store, struct rotation *rotation, struct error *err)
{
    AUTO_JSON json_t *saved = meta_get(store, ROTATION, err);
    *rotation = (struct rotation){json_number(saved, "oldest"), json_number(saved, "newest")};
    return saved != NULL;
}

bool store_set_rotation(struct store *store, const struct actor *by, struct rotation rotation,
                        struct event_draft event, struct error *err)
{
    AUTO_JSON json_t *saved = json_pack("{sIsI}", "oldest", (json_int_t)rotation.oldest, "newest",
                                        (json_int_t)rotation.newest);
    store_notify(store, ROTATION_TOPIC);
    return store_record(store, by, event, err) &&
           sql_run(store, "DELETE FROM moves", NO_VALUES, err) &&
           meta_set(store, ROTATION, saved, err);
}

bool store_has_moved(struct store *store, const char *holder_id, bool *moved, struct error *err)
{
    int64_t found = 0;
    const bool read = sql_get_number(store, "SELECT 1 FROM moves WHERE holder = ?",
                                     VALUES(TEXT(holder_id)), &found, err);
    *moved = found;
    return read;
}

bool store_note_move(struct store *store, const struct actor *by, const struct holder *holder,
                     const char *authority, struct error *err)
{
    if (!sql_run(store, "INSERT OR IGNORE INTO moves VALUES (?)", VALUES(TEXT(holder->id)), err))
        return false;
    return sql_changes(store) == 0 ||
           store_record(store, by,
                        (struct event_draft){EVENT_AUTHORITY_ADOPTED, holder->name, holder->email,
                                             holder->kind == HOLDER_DEVICE ? holder->id : NULL,
                                             .detail = json_pack("{ssss}", "id", holder->id,
                                                                 "authority", authority)},
                        err);
}

json_t *store_count_stragglers(struct store *store, int64_t *total, struct error *err)
{
    AUTO_JSON json_t *counts = json_pack("{sisisi}", "laptop", 0, "vm", 0, "staff", 0);
    struct rows rows =
        sql_select(store, "SELECT kind, count(*) FROM stragglers GROUP BY kind", NO_VALUES);
    *total = 0;
    while (sql_next(&rows)) {
        json_object_set_new(counts, sql_text(&rows, 0), json_integer(sql_number(&rows, 1)));
        *total += sql_number(&rows, 1);
    }
    return sql_finish(&rows, err) ? json_incref(counts) : NULL;
}

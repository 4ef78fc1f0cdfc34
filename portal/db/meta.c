#include "portal/db/meta.h"

#include "portal/db/sql.h"

json_t *meta_get(struct store *store, const char *key, struct error *err)
{
    struct rows rows = sql_select(store, "SELECT value FROM meta WHERE key = ?", VALUES(TEXT(key)));
    AUTO_JSON json_t *value =
        sql_next(&rows) ? json_loads(sql_text(&rows, 0), 0, NULL) : json_null();
    if (!sql_finish(&rows, err))
        return NULL;
    if (!value) {
        error_set(err, ERROR_FAILED, "the store's record of its %s is damaged", key);
        error_set_next(err, "Restore the portal from a backup.");
    }
    return json_incref(value);
}

bool meta_set(struct store *store, const char *key, const json_t *value, struct error *err)
{
    AUTO_FREE char *text = json_encode(value);
    return sql_run(store, "REPLACE INTO meta VALUES (?, ?)", VALUES(TEXT(key), TEXT(text)), err);
}

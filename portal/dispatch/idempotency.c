#include "portal/dispatch/idempotency.h"

#include "base/text.h"
#include "portal/db/sql.h"

bool store_find_reply(struct store *store, const struct reply_key *key, json_t **reply,
                      struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT request_hash, body FROM replies WHERE caller = ? AND key = ?",
                   VALUES(TEXT(key->caller), TEXT(key->key)));
    const bool found = sql_next(&rows);
    const bool same = found && text_equal(sql_text(&rows, 0), key->request_hash);
    *reply = same ? json_loads(sql_text(&rows, 1), 0, NULL) : NULL;
    if (!sql_finish(&rows, err))
        return false;
    if (!found || same)
        return true;
    error_set(err, ERROR_CONFLICT, "this Idempotency-Key was used for another request");
    return advise(err, "Use a new key for each change.");
}

bool store_keep_reply(struct store *store, const struct reply_key *key, const json_t *reply,
                      struct error *err)
{
    AUTO_FREE char *body = json_encode(reply);
    return sql_run(store, "INSERT INTO replies VALUES (?, ?, ?, now(), ?)",
                   VALUES(TEXT(key->caller), TEXT(key->key), TEXT(key->request_hash), TEXT(body)),
                   err);
}

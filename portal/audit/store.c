#include "portal/audit/store.h"

#include "portal/audit/backlog.h"
#include "portal/audit/seal.h"
#include "portal/db/bulk.h"
#include "portal/db/sql.h"

#include <string.h>

bool store_record(struct store *store, const struct actor *by, struct event_draft draft,
                  struct error *err)
{
    if (store->bulk)
        return backlog_add(store->bulk->events, by, draft, err);
    struct chain chain;
    const bool read = chain_read(store, &chain, err);
    AUTO_BUF struct buf sealed = {0};
    chain_seal(&chain, store_now(store), by, &draft, &sealed);
    json_decref(draft.detail);
    const char *body = buf_text(&sealed);
    if (!read || !chain_insert(store, &chain, store_now(store), draft.type, body, err))
        return false;
    const char *words = body + strlen(body) + 1;
    buf_add_bytes(&store->unindexed, words, strlen(words) + 1);
    return true;
}

bool store_last_seq(struct store *store, int64_t *seq, struct error *err)
{
    return sql_get_number(store, "SELECT max(seq) FROM events", NO_VALUES, seq, err);
}

bool store_event_types_after(struct store *store, int64_t seq, struct strlist *types,
                             struct error *err)
{
    return sql_get_texts(store, "SELECT DISTINCT type FROM events WHERE seq > ?",
                         VALUES(NUMBER(seq)), types, err);
}

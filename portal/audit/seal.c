#include "portal/audit/seal.h"

#include "base/clock.h"
#include "portal/query/table.h"

#include <stdio.h>
#include <string.h>

bool chain_read(struct store *store, struct chain *chain, struct error *err)
{
    struct rows last =
        sql_select(store, "SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1", NO_VALUES);
    *chain = (struct chain){0};
    if (sql_next(&last)) {
        chain->seq = sql_number(&last, 0);
        snprintf(chain->hash.text, sizeof chain->hash.text, "%s", sql_text(&last, 1));
    }
    return sql_finish(&last, err);
}

static json_t *compose(int64_t seq, int64_t time, const struct actor *by,
                       const struct event_draft *draft)
{
    const struct event_kind *kind = event_kind(draft->type);
    json_t *event = json_object();
    json_object_set_new(event, "seq", json_integer(seq));
    json_set_text(event, "time", clock_rfc3339_ms(time).text);
    json_set_text(event, "type", kind->name);
    json_set_text(event, "actor", by->name);
    json_set_text(event, "target", draft->target);
    json_set_text(event, "outcome", draft->outcome ? draft->outcome : kind->outcome);
    json_set_text(event, "user", draft->user);
    json_set_text(event, "device", draft->device);
    json_set_text(event, "address", by->address);
    if (json_object_size(draft->detail))
        json_object_set(event, "detail", draft->detail);
    return event;
}

void chain_seal(struct chain *chain, int64_t time, const struct actor *by,
                const struct event_draft *draft, struct buf *sealed)
{
    AUTO_JSON json_t *event = compose(++chain->seq, time, by, draft);
    AUTO_FREE char *body = json_encode(event);
    AUTO_FREE char *words = table_search_text(&events_resource, event);
    chain->hash = event_hash(chain->hash.text, body);
    buf_add_bytes(sealed, body, strlen(body) + 1);
    buf_add_bytes(sealed, words, strlen(words) + 1);
}

bool chain_insert(struct store *store, const struct chain *link, int64_t time, enum event_type type,
                  const char *body, struct error *err)
{
    return sql_run(store, "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
                   VALUES(NUMBER(link->seq), NUMBER(time), TEXT(event_kind(type)->name), TEXT(body),
                          TEXT(link->hash.text)),
                   err);
}

bool chain_index(struct store *store, struct buf *words, struct error *err)
{
    int64_t seq = 0;
    if (words->length && !store_last_seq(store, &seq, err))
        return false;
    for (size_t at = 0; at < words->length; at += strlen(words->data + at) + 1)
        seq--;
    for (size_t at = 0; at < words->length; at += strlen(words->data + at) + 1)
        if (!sql_run(store, "INSERT INTO events_index (rowid, text) VALUES (?, ?)",
                     VALUES(NUMBER(++seq), TEXT(words->data + at)), err))
            return false;
    buf_truncate(words, 0);
    return true;
}

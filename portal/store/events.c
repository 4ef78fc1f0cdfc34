#include "portal/store/events.h"

#include "base/clock.h"
#include "portal/store/table.h"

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
    json_set_text(event, "outcome", kind->outcome);
    json_set_text(event, "user", draft->user);
    json_set_text(event, "device", draft->device);
    json_set_text(event, "address", by->address);
    if (json_object_size(draft->detail))
        json_object_set(event, "detail", draft->detail);
    return event;
}

bool store_record(struct store *store, const struct actor *by, struct event_draft draft,
                  struct error *err)
{
    struct rows last =
        sql_select(store, "SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1", NO_VALUES);
    const bool any = sql_next(&last);
    const int64_t seq = any ? sql_number(&last, 0) + 1 : 1;
    AUTO_JSON json_t *event = compose(seq, store_now(store), by, &draft);
    json_decref(draft.detail);
    AUTO_FREE char *body = json_encode(event);
    const struct sha256_hex hash = event_hash(any ? sql_text(&last, 1) : "", body);
    AUTO_FREE char *words = table_search_text(&events_resource, event);

    return sql_finish(&last, err) &&
           sql_run(
               store, "INSERT INTO events VALUES (?, now(), ?, ?, ?)",
               VALUES(NUMBER(seq), TEXT(event_kind(draft.type)->name), TEXT(body), TEXT(hash.text)),
               err) &&
           sql_run(store, "INSERT INTO events_index (rowid, text) VALUES (?, ?)",
                   VALUES(NUMBER(seq), TEXT(words)), err);
}

bool store_last_seq(struct store *store, int64_t *seq, struct error *err)
{
    return sql_get_number(store, "SELECT max(seq) FROM events", NO_VALUES, seq, err);
}

bool store_event_types_after(struct store *store, int64_t seq, struct strlist *types,
                             struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT DISTINCT type FROM events WHERE seq > ?", VALUES(NUMBER(seq)));
    while (sql_next(&rows))
        strlist_add(types, sql_text(&rows, 0));
    return sql_finish(&rows, err);
}

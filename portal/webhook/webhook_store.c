#include "portal/webhook/webhook_store.h"

#include "portal/db/sql.h"

bool store_outbox_place(struct store *store, int64_t *seq, struct error *err)
{
    return sql_get_number(store, "SELECT webhook_seq FROM spend_state", NO_VALUES, seq, err);
}

bool store_set_outbox_place(struct store *store, int64_t seq, struct error *err)
{
    return sql_run(store, "UPDATE spend_state SET webhook_seq = ?1 WHERE webhook_seq <> ?1",
                   VALUES(NUMBER(seq)), err);
}

bool store_next_event_of(struct store *store, bool (*wanted)(const char *type), int64_t *seq,
                         json_t **event, struct error *err)
{
    struct rows rows = sql_select(
        store, "SELECT seq, type, body FROM events WHERE seq > ? ORDER BY seq LIMIT 50000",
        VALUES(NUMBER(*seq)));
    while (!*event && sql_next(&rows)) {
        *seq = sql_number(&rows, 0);
        if (wanted(sql_text(&rows, 1)))
            *event = json_loads(sql_text(&rows, 2), 0, NULL);
    }
    return sql_finish(&rows, err);
}

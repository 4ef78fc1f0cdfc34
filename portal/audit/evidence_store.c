#include "portal/audit/evidence_store.h"

#include "api/model/archive.h"
#include "api/model/checkpoint.h"
#include "base/clock.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"
#include "portal/query/table.h"
#include "portal/query/where.h"

#include <inttypes.h>
#include <string.h>

static bool find_run(struct store *store, const struct selection *selection, int64_t *first,
                     int64_t *last, struct error *err)
{
    if (!selection->filter || selection->filter->count == 0) {
        AUTO_JSON json_t *anchor = store_anchor(store, err);
        *first = json_number(anchor, "seq") + 1;
        return anchor && store_last_seq(store, last, err);
    }

    AUTO(where_free) struct where where = {0};
    if (!where_build(&where, store, selection, err))
        return false;
    struct rows rows = where_select(store, "min(seq), max(seq)", &where);
    if (sql_next(&rows)) {
        *first = sql_number(&rows, 0);
        *last = sql_number(&rows, 1);
    }
    return sql_finish(&rows, err);
}

static bool set_hash(struct store *store, json_t *checkpoint, const char *member, int64_t seq,
                     struct error *err)
{
    AUTO_JSON json_t *anchor = store_anchor(store, err);
    if (!anchor)
        return false;
    const char *archived = json_number(anchor, "seq") == seq ? json_text(anchor, "hash") : "";
    struct rows rows =
        sql_select(store, "SELECT hash FROM events WHERE seq = ?", VALUES(NUMBER(seq)));
    json_set_text(checkpoint, member, sql_next(&rows) ? sql_text(&rows, 0) : archived);
    return sql_finish(&rows, err);
}

json_t *store_sign_events(struct store *store, const struct authority *authority,
                          const struct selection *selection, const char *filter, struct error *err)
{
    int64_t first = 0;
    int64_t last = 0;
    return find_run(store, selection, &first, &last, err)
               ? store_sign_run(store, authority, first, last, filter, err)
               : NULL;
}

json_t *store_sign_run(struct store *store, const struct authority *authority, int64_t first,
                       int64_t last, const char *filter, struct error *err)
{
    AUTO_JSON json_t *checkpoint =
        json_pack("{sIsI}", "first", (json_int_t)first, "seq", (json_int_t)last);
    if (!set_hash(store, checkpoint, "previous", first - 1, err) ||
        !set_hash(store, checkpoint, "hash", last, err))
        return NULL;
    json_set_text(checkpoint, "time", clock_rfc3339_ms(store_now(store)).text);
    json_set_text(checkpoint, "filter", filter);
    checkpoint_sign(checkpoint, authority->key, authority->cert);
    return json_incref(checkpoint);
}

/* One that exists is never replaced: if it no longer fits the log, it is the evidence. */
bool store_keep_checkpoint(struct store *store, const struct authority *authority,
                           struct error *err)
{
    AUTO_JSON json_t *checkpoint = store_sign_events(
        store, authority, &(struct selection){.resource = &events_resource}, "", err);
    AUTO_FREE char *body = checkpoint ? json_encode(checkpoint) : NULL;
    return body && sql_run(store, "INSERT OR IGNORE INTO checkpoints VALUES (?, ?)",
                           VALUES(NUMBER(json_number(checkpoint, "seq")), TEXT(body)), err);
}

/* A damaged one comes out empty, and so fails its check. */
static json_t *read_checkpoint(const char *body)
{
    json_t *checkpoint = *body ? json_loads(body, 0, NULL) : json_null();
    return checkpoint ? checkpoint : json_object();
}

json_t *store_last_checkpoint(struct store *store, struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT body FROM checkpoints ORDER BY seq DESC LIMIT 1", NO_VALUES);
    AUTO_JSON json_t *checkpoint = read_checkpoint(sql_next(&rows) ? sql_text(&rows, 0) : "");
    return sql_finish(&rows, err) ? json_incref(checkpoint) : NULL;
}

/* The index keeps no text to compare, so it is asked for all the event's words in their order. */
static bool check_words(struct store *store, json_t *link, struct error *err)
{
    AUTO_JSON json_t *event = json_loads(json_text(link, "body"), 0, NULL);
    AUTO_FREE char *words = table_search_text(&events_resource, event);
    for (char *quote = strchr(words, '"'); quote; quote = strchr(quote, '"'))
        *quote = ' ';
    AUTO_FREE char *query = xasprintf("\"%s\"", words);
    int64_t found = 0;
    if (!sql_get_number(store, "SELECT 1 FROM events_index(?) WHERE rowid = ?",
                        VALUES(TEXT(query), NUMBER(json_number(link, "seq"))), &found, err))
        return false;
    if (!found)
        json_object_set_new(link, "indexed", json_false());
    return true;
}

static json_t *read_link(const struct rows *rows)
{
    json_t *link = json_pack("{sIsIsbso}", "seq", (json_int_t)sql_number(rows, 0), "time",
                             (json_int_t)sql_number(rows, 1), "indexed", sql_number(rows, 2) != 0,
                             "checkpoint", read_checkpoint(sql_text(rows, 3)));
    json_set_text(link, "type", sql_text(rows, 4));
    json_set_text(link, "body", sql_text(rows, 5));
    json_set_text(link, "hash", sql_text(rows, 6));
    return link;
}

json_t *store_links(struct store *store, int64_t after, int64_t words_after, int64_t limit,
                    struct error *err)
{
    AUTO_JSON json_t *links = json_array();
    struct rows rows =
        sql_select(store,
                   "SELECT seq, time, EXISTS (SELECT 1 FROM events AS i INDEXED BY events_by_time"
                   "  WHERE i.time = e.time AND i.seq = e.seq),"
                   " (SELECT c.body FROM checkpoints AS c WHERE c.seq = e.seq), type, body, hash"
                   " FROM events AS e WHERE seq > ? ORDER BY seq LIMIT ?",
                   VALUES(NUMBER(after), NUMBER(limit)));
    bool fine = true;
    while (fine && sql_next(&rows)) {
        json_t *link = read_link(&rows);
        json_array_append_new(links, link);
        fine = sql_number(&rows, 0) <= words_after || check_words(store, link, err);
        if (sql_is_late(store)) /* on a busy portal, a short page is better than none */
            break;
    }
    return sql_finish(&rows, err) && fine ? json_incref(links) : NULL;
}

#define ANCHOR "anchor"

json_t *store_anchor(struct store *store, struct error *err)
{
    return meta_get(store, ANCHOR, err);
}

static bool check_kept(struct store *store, int64_t last, struct error *err)
{
    int64_t differs = 0;
    if (!sql_get_number(store,
                        "SELECT seq FROM checkpoints CROSS JOIN events USING (seq) WHERE seq <= ?"
                        " AND checkpoints.body ->> 'hash' IS NOT hash LIMIT 1",
                        VALUES(NUMBER(last)), &differs, err))
        return false;
    if (!differs)
        return true;
    error_set(err, ERROR_FAILED,
              "the audit log was altered: event %" PRId64 " is not what the portal signed",
              differs);
    return advise(err, "Run 'sandbox-admin audit verify'. Nothing was archived.");
}

json_t *store_sign_archive(struct store *store, const struct authority *authority, int64_t before,
                           struct error *err)
{
    AUTO_JSON json_t *anchor = store_anchor(store, err);
    const int64_t first = json_number(anchor, "seq") + 1;
    int64_t staying = 0;
    if (!anchor ||
        !sql_get_number(store,
                        "SELECT ifnull((SELECT seq FROM events WHERE +time >= ? ORDER BY seq),"
                        " (SELECT max(seq) FROM events))",
                        VALUES(NUMBER(before)), &staying, err) ||
        !check_kept(store, staying - 1, err))
        return NULL;
    return staying <= first
               ? json_null()
               : store_sign_run(store, authority, first, staying - 1, ARCHIVE_FILTER, err);
}

bool store_each_event(struct store *store, int64_t after, int64_t limit, stored_event_fn *visit,
                      void *context, struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT seq, body, hash FROM events WHERE seq > ? ORDER BY seq LIMIT ?",
                   VALUES(NUMBER(after), NUMBER(limit)));
    while (sql_next(&rows))
        visit(context, sql_number(&rows, 0), sql_text(&rows, 1), sql_text(&rows, 2));
    return sql_finish(&rows, err);
}

bool store_drop_archived(struct store *store, const struct authority *authority, int64_t first,
                         int64_t last, struct error *err)
{
    AUTO_JSON json_t *old = store_anchor(store, err);
    if (!old)
        return false;
    if (json_number(old, "seq") + 1 != first) {
        error_set(err, ERROR_CONFLICT, "another command is archiving the same events");
        return advise(err, "Let it finish, and keep both files.");
    }
#define IN_RUN " FROM events WHERE seq BETWEEN ? AND ?"
    const struct sql_values run = VALUES(NUMBER(first), NUMBER(last));
    int64_t until = 0;
    AUTO_JSON json_t *anchor = store_sign_run(store, authority, 1, last, ARCHIVE_FILTER, err);
    if (!anchor || !sql_get_number(store, "SELECT max(+time)" IN_RUN, run, &until, err))
        return false;
    json_set_text(anchor, "until", clock_rfc3339_ms(GREATER(until, json_time(old, "until"))).text);
    return meta_set(store, ANCHOR, anchor, err) &&
           sql_run(store,
                   "INSERT INTO events_index (events_index, rowid, text)"
                   " SELECT 'delete', seq, event_words(body)" IN_RUN,
                   run, err) &&
           sql_run(store, "DELETE" IN_RUN, run, err);
}

#include "portal/audit/store.h"

#include "api/model/resource.h"
#include "base/clock.h"
#include "portal/audit/backlog.h"
#include "portal/db/sql.h"
#include "portal/query/table.h"

#include <stdio.h>
#include <string.h>

#define IN_BODY(name) .field = (name), .value = "coalesce(body ->> '" name "', '')"

const struct table events_table = {
    &events_resource,
    .rowid = "seq",
    .document = "body",
    .indexed = true,
    .columns = COLUMNS({IN_BODY("actor")}, {IN_BODY("target")}, {IN_BODY("outcome")},
                       {IN_BODY("user")}, {IN_BODY("device")}, {IN_BODY("address")}),
};

/* event_words(body) gives the text that the full-text index has for an event. */
static void event_words(struct sql_call *call)
{
    AUTO_JSON json_t *event = json_loads(sql_argument_text(call, 0), 0, NULL);
    AUTO_FREE char *words = table_search_text(&events_resource, event);
    sql_return_text(call, words);
}

const struct sql_function event_functions[] = {{"event_words", 1, event_words}, {0}};

bool hash_chain_read(struct store *store, struct hash_chain *chain, struct error *err)
{
    struct rows last =
        sql_select(store, "SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1", NO_VALUES);
    *chain = (struct hash_chain){0};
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

void hash_chain_seal(struct hash_chain *chain, int64_t time, const struct actor *by,
                     const struct event_draft *draft, struct buf *sealed)
{
    AUTO_JSON json_t *event = compose(++chain->seq, time, by, draft);
    AUTO_FREE char *body = json_encode(event);
    AUTO_FREE char *words = table_search_text(&events_resource, event);
    chain->hash = event_hash(chain->hash.text, body);
    buf_add_bytes(sealed, body, strlen(body) + 1);
    buf_add_bytes(sealed, words, strlen(words) + 1);
}

bool hash_chain_insert(struct store *store, const struct hash_chain *link, int64_t time,
                       enum event_type type, const char *body, struct error *err)
{
    return sql_run(store, "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
                   VALUES(NUMBER(link->seq), NUMBER(time), TEXT(event_kind(type)->name), TEXT(body),
                          TEXT(link->hash.text)),
                   err);
}

static bool flush_backlog(void *backlog, struct error *err)
{
    return backlog_flush(backlog, err);
}

static void release_backlog(void *backlog)
{
    backlog_free(backlog);
}

bool store_record(struct store *store, const struct actor *by, struct event_draft draft,
                  struct error *err)
{
    struct bulk_writer *bulk = store_bulk_writer(store);
    if (bulk && !bulk->context)
        *bulk = (struct bulk_writer){backlog_new(store, err), flush_backlog, release_backlog};
    if (bulk && !bulk->context) {
        json_decref(draft.detail);
        return false;
    }
    if (bulk)
        return backlog_add(bulk->context, by, draft, err);
    struct hash_chain chain;
    const bool read = hash_chain_read(store, &chain, err);
    AUTO_BUF struct buf sealed = {0};
    hash_chain_seal(&chain, store_now(store), by, &draft, &sealed);
    json_decref(draft.detail);
    const char *body = buf_text(&sealed);
    if (!read || !hash_chain_insert(store, &chain, store_now(store), draft.type, body, err))
        return false;
    store_index_at_commit(store, body + strlen(body) + 1);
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

#define FROM(table) " FROM " table " WHERE n >= ? ORDER BY n"

/* The row id, the id, and then the fields in the order of audited_kinds. */
static const char *const queries[AUDITED_KIND_COUNT] = {
    [AUDITED_DEVICES] = "SELECT n, id, state, user, name, serial, blocked_by" FROM("devices"),
    [AUDITED_USERS] = "SELECT n, email, state, name, team, project" FROM("users"),
    [AUDITED_ADMINS] = "SELECT n, id, state, email, roles, teams, fingerprint" FROM("admins"),
    [AUDITED_VMS] = "SELECT n, id, state, user, name, wanted, stop, home,"
                    " iif(egress_source = 'default', '" AUDITED_DEFAULT_EGRESS "', egress),"
                    " egress_hosts, folders" FROM("vms"),
};

static json_t *read_row(const struct rows *rows, const struct audited *kind)
{
    json_t *row = json_object();
    json_set_text(row, "id", sql_text(rows, 1));
    for (int i = 0; kind->fields[i]; i++)
        json_set_text(row, kind->fields[i], sql_text(rows, 2 + i));
    return row;
}

json_t *store_audited_rows(struct store *store, enum audited_kind kind, int64_t from,
                           struct error *err)
{
    int64_t seq = 0;
    if (!store_last_seq(store, &seq, err))
        return NULL;
    AUTO_JSON json_t *page = json_pack("{s[]snsI}", "rows", "next", "seq", (json_int_t)seq);
    json_t *list = json_object_get(page, "rows");
    struct rows rows = sql_select(store, queries[kind], VALUES(NUMBER(from)));
    while (sql_next(&rows)) {
        if (json_array_size(list) == PAGE_MAX_ROWS) {
            json_object_set_new(page, "next", json_integer(sql_number(&rows, 0)));
            break;
        }
        json_array_append_new(list, read_row(&rows, &audited_kinds[kind]));
    }
    return sql_finish(&rows, err) ? json_incref(page) : NULL;
}

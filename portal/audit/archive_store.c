#include "portal/audit/archive_store.h"

#include "api/model/archive.h"
#include "base/clock.h"
#include "portal/audit/evidence_store.h"
#include "portal/db/meta.h"
#include "portal/db/sql.h"

#include <inttypes.h>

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

#include "portal/devices/lineage.h"

#include "base/fold.h"
#include "base/text.h"
#include "portal/query/table.h"

#include <string.h>

enum {
    SERIAL_LEAST_BYTES = 4
};

/* Folded prefixes of the placeholders that firmware reports when no serial was filled in. */
static const char *const junk_serials[] = {
    "default", "to be filled", "system serial", "chassis serial", "serial",
    "not ",    "none",         "null",          "unknown",        "invalid",
    "empty",   "o.e.m",        "0123456789",    "123456789",
};

/* The serial folded, or "" for one that many laptops share. The caller frees the result. */
static char *serial_key(const char *serial)
{
    char *key = fold(serial);
    const char *start = key + strspn(key, " ");
    const char filler[] = {*start, ' ', '-', '\0'};
    bool junk = strlen(start) < SERIAL_LEAST_BYTES || !start[strspn(start, filler)];
    for (size_t i = 0; i < COUNT(junk_serials); i++)
        junk |= text_starts_with(start, junk_serials[i]);
    if (junk)
        *key = '\0';
    return key;
}

bool store_why_approval(struct store *store, const struct enrollment *attempt, const char *kept,
                        char **why, struct error *err)
{
    static const char *const ties[] = {"this person's laptop", "this laptop has the serial of",
                                       "this laptop has the key of"};
    AUTO_FREE char *key = serial_key(attempt->laptop.serial);
    struct rows rows = sql_select(
        store,
        "SELECT CASE WHEN id = ?2 THEN 2 WHEN serial_key = nullif(?3, '') THEN 1 ELSE 0 END AS tie,"
        "  name, id, state FROM devices"
        " WHERE (user = ?1 OR id = ?2 OR serial_key = nullif(?3, '')) AND state <> 'active'"
        "  AND blocked_at >= coalesce((SELECT vouched FROM devices WHERE id = ?4), 0)"
        " ORDER BY tie DESC, blocked_at DESC LIMIT 1",
        VALUES(TEXT(attempt->user), TEXT(attempt->old_device), TEXT(key), TEXT(kept)));
    *why = NULL;
    if (sql_next(&rows)) {
        const int64_t tie = sql_number(&rows, 0);
        *why = xasprintf("%s %s (%s)%s is %s", ties[tie], sql_text(&rows, 1), sql_text(&rows, 2),
                         tie ? ", which" : "", sql_text(&rows, 3));
    }
    return sql_finish(&rows, err);
}

bool store_note_sign_in(struct store *store, const struct enrollment *attempt, const char *id,
                        struct error *err)
{
    const bool vouched = attempt->method == BY_INVITE || attempt->step == STEP_APPROVED;
    return sql_run(store,
                   "UPDATE devices SET signed_in = now(), clock_skew = ?,"
                   " vouched = CASE WHEN ? THEN now() ELSE vouched END WHERE id = ?",
                   VALUES(NUMBER(attempt->clock_skew), NUMBER(vouched), TEXT(id)), err);
}

bool store_link_device(struct store *store, const char *id, const struct enrollment *attempt,
                       struct error *err)
{
    AUTO_FREE char *key = serial_key(attempt->laptop.serial);
    int64_t older = 0;
    int64_t newer = 0;
    if (*key && !sql_get_number(store,
                                "UPDATE devices SET replaced_by = ?1 WHERE n = (SELECT max(n)"
                                " FROM devices WHERE serial_key = ?2 AND id <> ?1) RETURNING n",
                                VALUES(TEXT(id), TEXT(key)), &older, err))
        return false;
    if (!older && !sql_get_number(store,
                                  "UPDATE devices SET replaced_by = ? WHERE id = ?"
                                  " AND replaced_by = '' RETURNING n",
                                  VALUES(TEXT(id), TEXT(attempt->old_device)), &older, err))
        return false;
    return !older || (sql_get_number(store,
                                     "UPDATE devices SET replaces = (SELECT id FROM devices"
                                     " WHERE n = ?) WHERE id = ? RETURNING n",
                                     VALUES(NUMBER(older), TEXT(id)), &newer, err) &&
                      table_reindex(store, &devices_resource, older, err) &&
                      table_reindex(store, &devices_resource, newer, err));
}

#define SELECT_LINKED                                                                              \
    "WITH RECURSIVE linked (origin, id) AS ("                                                      \
    "  SELECT devices.id, devices.id FROM json_each(?1) CROSS JOIN devices ON devices.id = value"  \
    "   WHERE replaces <> '' OR replaced_by <> ''"                                                 \
    "  UNION SELECT origin, value FROM linked CROSS JOIN devices USING (id),"                      \
    "   json_each(json_array(replaces, replaced_by)) WHERE value <> '')"                           \
    " SELECT DISTINCT other.id FROM linked CROSS JOIN devices AS other USING (id)"                 \
    " CROSS JOIN devices AS own ON own.id = origin"                                                \
    " WHERE other.id NOT IN (SELECT value FROM json_each(?1))"

bool store_linked_records(struct store *store, const json_t *devices, enum linked_records which,
                          struct strlist *ids, struct error *err)
{
    static const char *const queries[] = {
        [LINKED_ALL] = SELECT_LINKED " ORDER BY other.n",
        [LINKED_TO_BLOCK] = SELECT_LINKED " AND other.user = own.user AND (own.state = 'active'"
                                          " OR other.n < own.n OR other.enrolled < own.blocked_at)",
        [LINKED_TO_RELEASE] = SELECT_LINKED " AND other.state = 'held' AND other.user = own.user"
                                            " AND other.blocked_at = own.blocked_at"
                                            " AND other.blocked_by = own.blocked_by",
    };
    AUTO_FREE char *list = json_encode(devices);
    return sql_get_texts(store, queries[which], VALUES(TEXT(list)), ids, err);
}

bool store_last_sign_in(struct store *store, const char *id, int64_t *time, struct error *err)
{
    return sql_get_number(store, "SELECT max(signed_in, enrolled) FROM devices WHERE id = ?",
                          VALUES(TEXT(id)), time, err);
}

bool store_note_clock_skew(struct store *store, const char *id, int64_t seconds, struct error *err)
{
    return sql_run(store, "UPDATE devices SET clock_skew = ? WHERE id = ?",
                   VALUES(NUMBER(seconds), TEXT(id)), err);
}

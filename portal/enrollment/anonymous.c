#include "portal/enrollment/anonymous.h"

#include "base/clock.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"
#include "portal/db/store.h"
#include "portal/maintenance/retention_store.h"

#include <stdlib.h>

#define COUNTS "anonymous_requests"

enum {
    MOST_DELETED_AT_ONCE = 50
};

struct counts {
    int64_t since; /* the start of the hour that is being counted */
    int64_t logged;
    int64_t unlogged;
};

static bool read_counts(struct store *store, struct counts *counts, struct error *err)
{
    AUTO_JSON json_t *stored = meta_get(store, COUNTS, err);
    *counts = (struct counts){json_number(stored, "since"), json_number(stored, "logged"),
                              json_number(stored, "unlogged")};
    return stored != NULL;
}

static bool write_counts(struct store *store, struct counts counts, struct error *err)
{
    AUTO_JSON json_t *stored =
        json_pack("{sIsIsI}", "since", (json_int_t)counts.since, "logged",
                  (json_int_t)counts.logged, "unlogged", (json_int_t)counts.unlogged);
    return meta_set(store, COUNTS, stored, err);
}

/* The hour also ends if the clock was set back, or it could last for years. */
static bool is_over(const struct store *store, struct counts counts)
{
    return llabs(store_now(store) - counts.since) >= HOUR;
}

static bool record(struct store *store, const char *member, int64_t number, int64_t since,
                   struct error *err)
{
    json_t *detail = json_pack("{sssIso}", "reason", "too_many_to_log", member, (json_int_t)number,
                               "since", json_from_time(since));
    return store_record(
        store, &(struct actor){.name = "unknown"},
        (struct event_draft){EVENT_ACCESS_REFUSED, "callers with no certificate", .detail = detail},
        err);
}

static bool end_hour(struct store *store, struct counts counts, struct error *err)
{
    return !counts.unlogged || record(store, "unlogged", counts.unlogged, counts.since, err);
}

bool store_count_anonymous_request(struct store *store, int64_t per_hour, int64_t requests,
                                   bool *logged, struct error *err)
{
    struct counts counts;
    if (!read_counts(store, &counts, err))
        return false;
    if (is_over(store, counts)) {
        if (!end_hour(store, counts, err))
            return false;
        counts = (struct counts){.since = store_now(store)};
    }
    *logged = counts.logged < per_hour;
    if (!*logged && !counts.unlogged && !record(store, "limit", per_hour, counts.since, err))
        return false;
    if (*logged)
        counts.logged++;
    else
        counts.unlogged += requests;
    return write_counts(store, counts, err);
}

bool store_has_unlogged_requests(struct store *store, bool *has, struct error *err)
{
    struct counts counts;
    const bool read = read_counts(store, &counts, err);
    *has = counts.unlogged && is_over(store, counts);
    return read;
}

bool store_log_unlogged_requests(struct store *store, struct error *err)
{
    struct counts counts;
    return read_counts(store, &counts, err) &&
           (!is_over(store, counts) ||
            (end_hour(store, counts, err) && write_counts(store, (struct counts){0}, err)));
}

#define ANONYMOUS " FROM enrollments INDEXED BY enrollments_anonymous WHERE network <> ''"

/* Refusing the new attempt would let a flood stop everyone from signing in. So the oldest attempts
 * of the networks that have the most are deleted, and a flood displaces only its own attempts. */
bool store_make_room_for_attempt(struct store *store, int64_t most, struct error *err)
{
    int64_t count = 0;
    if (!sql_get_number(store, "SELECT count(*)" ANONYMOUS, NO_VALUES, &count, err))
        return false;
    if (count < most)
        return true;
    AUTO_STRLIST struct strlist rowids = {0};
    return sql_get_texts(
               store,
               "SELECT json_group_array(n) FROM (SELECT n FROM (SELECT n, expires,"
               "  row_number() OVER (PARTITION BY network ORDER BY expires DESC) AS rank" ANONYMOUS
               ") ORDER BY rank DESC, expires LIMIT ?)",
               VALUES(NUMBER(LESSER(count - most + 1 + most / 100, MOST_DELETED_AT_ONCE))), &rowids,
               err) &&
           retention_delete_attempts(store, rowids.items[0], err);
}

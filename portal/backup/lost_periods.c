#include "portal/backup/lost_periods.h"

#include "api/model/gap.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/devices/receipts.h"
#include "portal/devices/store.h"
#include "portal/query/table.h"

static const char *const cause_names[] = {
    [LOST_BY_RESTORE] = "restore", [LOST_BY_ROLLBACK] = "rollback"};

/* A laptop that was revoked before a rollback was noticed got its receipt from stale reports. */
static bool cut_again(struct store *store, int64_t since, struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    AUTO_HOLDER struct holder device = {0};
    bool fine = sql_get_texts(
        store,
        "SELECT id FROM devices WHERE state = 'held' OR (state = 'revoked' AND blocked_at >= ?)",
        VALUES(NUMBER(since)), &ids, err);
    for (size_t i = 0; fine && i < ids.count; i++)
        fine = store_require_holder(store, HOLDER_DEVICE, ids.items[i], &device, err) &&
               store_order_cut(store, &device, 0, err);
    return fine;
}

/* A VM that was waiting to join may have joined. The lost portal may have granted any lease. */
bool store_note_lost_period(struct store *store, enum lost_cause cause, int64_t since,
                            struct error *err)
{
    return sql_run(store,
                   "INSERT INTO lost_periods (cause, since, until, replayed, last_device)"
                   " VALUES (?, ?, now(), 0, " NEWEST_DEVICE ")",
                   VALUES(TEXT(cause_names[cause]), NUMBER(since)), err) &&
           sql_run_and_notify(store,
                              "UPDATE vms SET actual_version = 0, lease = 0, version = version + 1,"
                              " last_device = iif(state = 'pending', " NEWEST_DEVICE
                              ", last_device)"
                              " WHERE state <> 'revoked' RETURNING id",
                              NO_VALUES, err) &&
           cut_again(store, since, err);
}

bool store_note_period_replayed(struct store *store, int64_t until, struct error *err)
{
    return sql_run(store,
                   "UPDATE lost_periods SET replayed = min(?, until)"
                   " WHERE n = (SELECT max(n) FROM lost_periods)",
                   VALUES(NUMBER(until)), err);
}

/* Each query selects the cause, the start and the end. */
static struct gap gap_in(const struct rows *rows)
{
    return (struct gap){GAP_LOST_PERIOD, "portal", sql_number(rows, 1), sql_number(rows, 2)};
}

static const char *what_happened(const struct rows *rows)
{
    return text_equal(sql_text(rows, 0), cause_names[LOST_BY_RESTORE])
               ? "The portal was restored from a backup"
               : "The portal's disk was rolled back";
}

/* Times are shown in whole seconds, so the end is rounded up. */
#define ROUNDED_UNTIL "(until + 999) / 1000 * 1000"

bool store_add_lost_periods(struct store *store, int64_t since, json_t *gaps, struct error *err)
{
    struct rows rows = sql_select(
        store, "SELECT cause, since, " ROUNDED_UNTIL " FROM lost_periods WHERE until >= ?",
        VALUES(NUMBER(since)));
    while (sql_next(&rows)) {
        const struct gap gap = gap_in(&rows);
        gap_add(gaps, gap, "%s, and has no record of what happened from %s to %s.",
                what_happened(&rows), clock_rfc3339(gap.since).text, clock_rfc3339(gap.until).text);
    }
    return sql_finish(&rows, err);
}

bool store_add_unknown_vms(struct store *store, const char *device_id, json_t *gaps,
                           struct error *err)
{
    struct rows rows = sql_select(store,
                                  "SELECT cause, max(since, replayed), " ROUNDED_UNTIL
                                  " FROM devices, lost_periods"
                                  " WHERE id = ? AND state <> 'active' AND " PERIOD_CONCERNS_DEVICE,
                                  VALUES(TEXT(device_id)));
    while (sql_next(&rows)) {
        const struct gap gap = gap_in(&rows);
        gap_add(gaps, gap, "%s. A VM added from %s to %s would be missing here.",
                what_happened(&rows), clock_rfc3339(gap.since).text, clock_rfc3339(gap.until).text);
    }
    return sql_finish(&rows, err);
}

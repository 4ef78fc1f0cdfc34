#include "portal/devices/timeline_gaps.h"

#include "api/model/gap.h"
#include "api/model/sync.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/backup/lost_periods.h"
#include "portal/google/source_store.h"
#include "portal/query/table.h"

#include "portal/devices/receipts.h"
#include "portal/vms/store.h"
#include <inttypes.h>

#define MODEL_CALLS "model_calls"

/* Time for a heartbeat to be written, and for a round of reading logs to finish. */
#define HEARTBEAT_DELAY (2 * SECOND)
#define LOGS_DELAY MINUTE

struct log_reading {
    const char *resource; /* "" if the person has no project to read */
    int64_t through;
    bool is_refused;
    const char *error; /* of the latest round, for any project */
};

static void judge_logs(json_t *gaps, const struct log_reading *logs, int64_t due)
{
    const bool is_behind = logs->through < due;
    struct gap gap = {GAP_SOURCE_NOT_SET_UP, .subject = MODEL_CALLS};
    if (!*logs->resource) {
        gap_add(gaps, gap,
                "Model calls: the owner has no Google project whose logs could be read.");
        return;
    }
    gap.since = logs->through;
    gap.kind =
        logs->is_refused || (is_behind && *logs->error) ? GAP_SOURCE_FAILING : GAP_SOURCE_BEHIND;
    if (gap.kind == GAP_SOURCE_FAILING)
        gap_add(gaps, gap, "Model calls: the logs of %s cannot be read. %s", logs->resource,
                logs->is_refused ? "Google refuses the request." : logs->error);
    else if (!logs->through)
        gap_add(gaps, gap, "Model calls: the logs of %s have not been read yet.", logs->resource);
    else if (is_behind)
        gap_add(gaps, gap, "Model calls: the logs of %s have been read only up to %s.",
                logs->resource, clock_rfc3339(logs->through).text);
}

static bool add_model_call_gaps(struct store *store, const struct google_settings *google,
                                const char *email, json_t *gaps, struct error *err)
{
    if (!source_is_on(google, GOOGLE_LOGS)) {
        gap_add(gaps, (struct gap){GAP_SOURCE_NOT_SET_UP, .subject = MODEL_CALLS},
                "Model calls: no source is set up (google_logs in portal.conf).");
        return true;
    }
    const char *view = text_equal(google->logs, LOGS_OF_PROJECTS) ? "" : google->logs;
    struct rows rows = sql_select(
        store,
        "SELECT name, through, tried, (SELECT error FROM pulls WHERE source = 'logs') FROM"
        " (SELECT iif(?1 <> '' OR project = '', ?1, 'projects/' || lower(project)) AS name"
        "  FROM users WHERE email = ?2) LEFT JOIN log_cursors ON resource = name",
        VALUES(TEXT(view), TEXT(email)));
    if (sql_next(&rows))
        judge_logs(gaps,
                   &(struct log_reading){sql_text(&rows, 0), sql_number(&rows, 1),
                                         sql_number(&rows, 2) != 0, sql_text(&rows, 3)},
                   store_now(store) - google->logs_every - LOGS_DELAY);
    return sql_finish(&rows, err);
}

static void add_silence(json_t *gaps, const char *vm, int64_t last_seen)
{
    const struct gap gap = {GAP_VM_OUT_OF_CONTACT, vm, .since = last_seen};
    if (last_seen)
        gap_add(gaps, gap, "%s has been out of contact since %s, so sessions there may be missing.",
                vm, clock_rfc3339(last_seen).text);
    else
        gap_add(gaps, gap, "%s has never reported to this portal, so its sessions are missing.",
                vm);
}

/* A VM in contact syncs again as soon as it is answered. One that has let a cut go unconfirmed, or
 * has not reported since a restore, is out of contact however recently it was heard. */
static bool add_vm_gaps(struct store *store, int64_t lease, const char *email, json_t *gaps,
                        struct error *err)
{
    const int64_t heard_after = store_now(store) - 2 * sync_longest_hold(lease) - HEARTBEAT_DELAY;
    struct rows rows = sql_select(
        store,
        "SELECT name, last_seen, spooled, NOT (" VM_IS_STOPPED ") AND iif(state = 'active',"
        "  last_seen < ?2 OR actual_version = 0 OR EXISTS (SELECT 1 FROM receipts"
        "   WHERE receipts.state = 'waiting' AND vm_id = vms.id AND " RECEIPT_IS_OVERDUE "),"
        "  last_device > 0)"
        " FROM vms WHERE user = ?1 ORDER BY name",
        VALUES(TEXT(email), NUMBER(heard_after)));
    while (sql_next(&rows)) {
        const char *vm = sql_text(&rows, 0);
        const int64_t spooled = sql_number(&rows, 2);
        if (sql_number(&rows, 3))
            add_silence(gaps, vm, sql_number(&rows, 1));
        if (spooled)
            gap_add(gaps, (struct gap){GAP_REPORTS_SPOOLED, .subject = vm},
                    "%s has %" PRId64 " report%s that it has not delivered yet.", vm, spooled,
                    text_plural(spooled));
    }
    return sql_finish(&rows, err);
}

json_t *store_timeline_gaps(struct store *store, const struct settings *settings, const char *email,
                            int64_t since, struct error *err)
{
    AUTO_JSON json_t *gaps = json_array();
    return add_vm_gaps(store, settings->lease, email, gaps, err) &&
                   store_add_lost_periods(store, since, gaps, err) &&
                   add_model_call_gaps(store, &settings->google, email, gaps, err)
               ? json_incref(gaps)
               : NULL;
}

/* Periods whose changes the store has lost, because it was restored from a backup or its disk was
 * rolled back. Receipts and timelines name them as gaps. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

enum lost_cause {
    LOST_BY_RESTORE,
    LOST_BY_ROLLBACK,
};

/* Records that everything from `since` until now is lost. What VMs had reported before then may no
 * longer be true, so no VM counts as stopped, and none has a known lease, until it reports again.
 * A held laptop may have been released and used meanwhile, so its cut is ordered again. */
bool store_note_lost_period(struct store *store, enum lost_cause cause, int64_t since,
                            struct error *err);

/* Notes that a replay has read the events of the latest period up to that time. */
bool store_note_period_replayed(struct store *store, int64_t until, struct error *err);

/* Adds a gap for each lost period that ended after `since`. */
bool store_add_lost_periods(struct store *store, int64_t since, json_t *gaps, struct error *err);

/* Adds a gap for each period in which a blocked laptop could have used a VM that is not on record.
 */
bool store_add_unknown_vms(struct store *store, const char *device_id, json_t *gaps,
                           struct error *err);

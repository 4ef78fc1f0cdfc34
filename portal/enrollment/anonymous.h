/* Limits on what all unauthenticated callers together may add to the store. */
#pragma once

#include "portal/db/store.h"

/* Counts an entry for the audit log that stands for so many requests by such callers. *logged is
 * false once the current hour has had `per_hour` entries. An event says when that first happens. */
bool store_count_anonymous_request(struct store *store, int64_t per_hour, int64_t requests,
                                   bool *logged, struct error *err);

/* Whether an hour has ended in which some were left out of the log. */
bool store_has_unlogged_requests(struct store *store, bool *has, struct error *err);
/* If so, records their number as one event. */
bool store_log_unlogged_requests(struct store *store, struct error *err);

/* If there are `most` anonymous enrollment attempts, deletes a few to make room for another. */
bool store_make_room_for_attempt(struct store *store, int64_t most, struct error *err);

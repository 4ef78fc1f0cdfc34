/* Many rows summed up. The caller owns each result. */
#pragma once

#include "portal/query/list.h"

/* How many of the rows have that time in each of the last `days` spans of 24 hours: a list of
 * numbers, the oldest first. */
json_t *store_trend(struct store *store, const struct selection *selection,
                    const struct field *time, int64_t days, struct error *err);

/* Every address that the laptop has called from since then, in order of appearance, as
 * {address, first_seen, last_seen, events, new}. `first_seen` looks back over its whole life. */
json_t *store_addresses_of(struct store *store, const char *device_id, int64_t since,
                           struct error *err);

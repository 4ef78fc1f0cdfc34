/* Taking old events out of the log. api/model/archive.h says what its anchor is. */
#pragma once

#include "base/json.h"
#include "portal/ca/authority.h"
#include "portal/db/store.h"

/* JSON null if nothing was ever archived. The caller owns the result. */
json_t *store_anchor(struct store *store, struct error *err);

/* The signed checkpoint for the log from its start, as far as every event is older than `before`.
 * The last event always stays. JSON null if that leaves none. Fails if a kept checkpoint
 * contradicts those events, since signing them anew would cover that up. */
json_t *store_sign_archive(struct store *store, const struct authority *authority, int64_t before,
                           struct error *err);

/* Shows up to `limit` events after that seq, as they are stored. */
typedef void stored_event_fn(void *context, int64_t seq, const char *body, const char *hash);
bool store_each_event(struct store *store, int64_t after, int64_t limit, stored_event_fn *visit,
                      void *context, struct error *err);

/* Deletes the events from `first`, where the log must start, to `last`, and signs a new anchor. */
bool store_drop_archived(struct store *store, const struct authority *authority, int64_t first,
                         int64_t last, struct error *err);

/* The audit log as those who verify it need it: signed, and exactly as it is stored. */
#pragma once

#include "base/json.h"
#include "portal/ca/authority.h"
#include "portal/db/store.h"
#include "portal/query/list.h"

/* Signs the run of events from the first to the last that the selection holds; `filter` is its
 * filter as text. With no such event, `first` and `seq` are 0. */
json_t *store_sign_events(struct store *store, const struct authority *authority,
                          const struct selection *selection, const char *filter, struct error *err);

json_t *store_sign_run(struct store *store, const struct authority *authority, int64_t first,
                       int64_t last, const char *filter, struct error *err);

/* Signs the whole log and keeps that checkpoint, unless there is one for its last event. */
bool store_keep_checkpoint(struct store *store, const struct authority *authority,
                           struct error *err);

/* The kept checkpoint that reaches furthest, or JSON null. */
json_t *store_last_checkpoint(struct store *store, struct error *err);

/* Up to `limit` rows after that seq, as {seq, time, type, body, hash, indexed, checkpoint}.
 * `indexed` says whether a search by its time finds it and, after the seq `words_after`, one by
 * each of its words, which costs many times more than all the rest. */
json_t *store_links(struct store *store, int64_t after, int64_t words_after, int64_t limit,
                    struct error *err);

/* The anchor of the archived events (see api/model/archive.h), or JSON null if nothing was ever
 * archived. The caller owns the result. */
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

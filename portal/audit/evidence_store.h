/* The audit log as those who verify it need it: signed, and exactly as it is stored. */
#pragma once

#include "portal/ca/authority.h"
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

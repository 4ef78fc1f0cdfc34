/* Replies to changes, kept for a day under the caller's Idempotency-Key. A caller whose reply was
 * lost sends the request again and learns what happened, and nothing happens twice. */
#pragma once

#include "portal/db/store.h"

struct reply_key {
    const char *caller;
    const char *key;
    const char *request_hash;
};

/* *reply stays NULL if the key is new. The same key with another request is an error. */
bool store_find_reply(struct store *store, const struct reply_key *key, json_t **reply,
                      struct error *err);
bool store_keep_reply(struct store *store, const struct reply_key *key, const json_t *reply,
                      struct error *err);

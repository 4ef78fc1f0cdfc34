/* An event's stored form, for the files of this folder only. */
#pragma once

#include "base/buf.h"
#include "portal/audit/store.h"

/* The end of the hash chain. */
struct chain {
    int64_t seq;
    struct sha256_hex hash;
};

bool chain_read(struct store *store, struct chain *chain, struct error *err);

/* Makes the event the end of the chain, and adds two terminated texts to `sealed`: its stored
 * bytes, then the words to index. It takes no reference and touches no store. */
void chain_seal(struct chain *chain, int64_t time, const struct actor *by,
                const struct event_draft *draft, struct buf *sealed);

/* `link` is the chain as sealing this event left it. */
bool chain_insert(struct store *store, const struct chain *link, int64_t time, enum event_type type,
                  const char *body, struct error *err);
/* Indexes the latest events in the store, given the words of each with its terminator, and empties
 * `words`. */
bool chain_index(struct store *store, struct buf *words, struct error *err);

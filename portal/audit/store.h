/* The audit log: append-only, gapless and hash-chained. */
#pragma once

#include "api/model/audited.h"
#include "api/model/event.h"
#include "base/buf.h"
#include "base/json.h"
#include "base/strlist.h"
#include "portal/db/store.h"

struct event_draft {
    enum event_type type;
    const char *target;
    const char *user;    /* optional: the person that it concerns */
    const char *device;  /* optional: the id of the device that it concerns */
    json_t *detail;      /* optional; the reference is taken */
    const char *outcome; /* optional, and static: in place of its type's */
};

/* A search by words finds the event only once its transaction has been committed. */
bool store_record(struct store *store, const struct actor *by, struct event_draft draft,
                  struct error *err);

bool store_last_seq(struct store *store, int64_t *seq, struct error *err);

/* Adds the types of the events after `seq`, each once. */
bool store_event_types_after(struct store *store, int64_t seq, struct strlist *types,
                             struct error *err);

/* The rows that `audit verify` compares with the audit log, as {"rows": [...], "next": a row id or
 * null, "seq": the latest event}, all from one snapshot. It has the rows whose row id is at least
 * `from`, in that order, so new rows always come last. The caller owns the result. */
json_t *store_audited_rows(struct store *store, enum audited_kind kind, int64_t from,
                           struct error *err);

/* The end of the hash chain. */
struct hash_chain {
    int64_t seq;
    struct sha256_hex hash;
};

bool hash_chain_read(struct store *store, struct hash_chain *chain, struct error *err);

/* Makes the event the end of the chain, and adds two terminated texts to `sealed`: its stored
 * bytes, then the words to index. It takes no reference and touches no store. */
void hash_chain_seal(struct hash_chain *chain, int64_t time, const struct actor *by,
                     const struct event_draft *draft, struct buf *sealed);

/* `link` is the chain as sealing this event left it. */
bool hash_chain_insert(struct store *store, const struct hash_chain *link, int64_t time,
                       enum event_type type, const char *body, struct error *err);

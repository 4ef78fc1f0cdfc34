/* One connection to the portal's store, for one thread. A feature keeps its SQL in its own store
 * files, and runs it through sql.h. A function that changes anything runs inside a transaction that
 * its caller owns, and records its audit event there. */
#pragma once

#include "api/model/role.h"
#include "base/buf.h"
#include "base/json.h"

/* Two readings of the wall clock and the steady clock may differ by this much with neither set. */
#define CLOCK_NOISE (SECOND / 10)

struct store;

enum store_access {
    STORE_READ,
    STORE_WRITE, /* brings an older store up to date */
    STORE_CREATE,
};

/* Who is making a change, as the audit log names them. */
struct actor {
    const char *name; /* an email address, or "portal" or "unknown" */
    const char *address;
    struct roles roles;
};

struct store *store_open(const char *path, enum store_access access, struct error *err);
void store_close(struct store *store);

/* A reader's transaction is one snapshot. Beginning also sets the store's time to now. */
bool store_begin(struct store *store, struct error *err);
bool store_commit(struct store *store, struct error *err);
void store_rollback(struct store *store);

/* A step is a part of a transaction that can be undone alone. A failure of either function means
 * that the whole transaction is lost. */
bool store_begin_step(struct store *store, struct error *err);
bool store_end_step(struct store *store, bool keep, struct error *err);

/* Queues a change notification, which wakes the long polls and jobs that wait on the topic. A topic
 * is a holder's id, or a name that a feature defines. */
void store_notify(struct store *store, const char *topic);

/* True if anything has changed since the last call. Moves the queued topics to `topics`. */
bool store_take_notifications(struct store *store, struct strlist *topics);

/* Queues the words of the event just inserted for the full-text index. FTS5 writes a segment at
 * every savepoint, so a transaction's events are indexed together at its commit. */
void store_index_at_commit(struct store *store, const char *words);

/* Indexes the latest events now. `words` holds a terminated text for each, and is emptied. */
bool store_index_events(struct store *store, struct buf *words, struct error *err);

/* The time that changes are stamped with and expiry is judged by. */
int64_t store_now(const struct store *store);
void store_set_now(struct store *store, int64_t now);

/* When the machine started, by today's clock. It changes only when that clock is set. */
int64_t store_booted(const struct store *store);

/* Bulk mode trades safety for speed while a store that nobody serves yet is filled. Call this
 * outside a transaction. The audit log and the indexes are incomplete until it is turned off. */
bool store_set_bulk(struct store *store, bool bulk, struct error *err);

/* A writer that buffers rows in bulk mode. It is flushed and freed when that mode ends. */
struct bulk_writer {
    void *context; /* NULL until its user fills this in */
    bool (*flush)(void *context, struct error *err);
    void (*release)(void *context);
};

/* NULL outside bulk mode. */
struct bulk_writer *store_bulk_writer(struct store *store);

/* Names this history of events; a restore starts another. */
const char *store_epoch(const struct store *store);

/* Small JSON objects about the store as a whole. meta_get gives JSON null if there is none, and the
 * caller owns its result. */
json_t *meta_get(struct store *store, const char *key, struct error *err);
bool meta_set(struct store *store, const char *key, const json_t *value, struct error *err);

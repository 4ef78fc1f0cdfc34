/* One connection to the portal's store, for one thread. All SQL is in this folder.
 * Functions that change anything run inside a transaction that their caller owns, and record their
 * audit event in it. */
#pragma once

#include "api/model/role.h"
#include "base/json.h"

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

/* True if anything has changed since the last call. Adds the ids of the holders whose waiting
 * requests those changes concern. */
bool store_take_notifications(struct store *store, struct strlist *touched);

/* The time that changes are stamped with and expiry is judged by. */
int64_t store_now(const struct store *store);
void store_set_now(struct store *store, int64_t now);

/* When the machine started, by today's clock. It changes only when that clock is set. */
int64_t store_booted(const struct store *store);

/* Trades safety for speed while a store that nobody serves yet is filled. Call it outside a
 * transaction. The store is whole again only once this has been turned off. */
bool store_set_bulk(struct store *store, bool bulk, struct error *err);

/* Names this history of events; a restore starts another. */
const char *store_epoch(const struct store *store);

/* Small JSON objects about the store as a whole, for the files of this folder only. */

/* JSON null if there is none. The caller owns the result. */
json_t *meta_get(struct store *store, const char *key, struct error *err);
bool meta_set(struct store *store, const char *key, const json_t *value, struct error *err);

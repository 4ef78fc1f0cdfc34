/* A restored store knows nothing of what was revoked after its backup, and so it waits: it grants
 * nothing until that has been replayed, or someone has accepted the risk. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* JSON null if it was never restored. Otherwise {waiting, seq, hash, known_until}, where the last
 * three say how far the history before the restore is known, and `dropped` as in struct replayed.
 * The caller owns the result. */
json_t *store_last_restore(struct store *store, struct error *err);

/* Fails with ERROR_RESTORE_PENDING, and the fix, while it waits. */
bool store_check_not_waiting(struct store *store, struct error *err);

/* Starts a new epoch and the wait, and voids whatever can be used only once, since it may have
 * been. `backup` is {made, seq, hash, sha256, fault}. Open the store anew to serve it. */
bool store_begin_restore(struct store *store, const struct actor *by, const json_t *backup,
                         struct error *err);

struct replayed {
    int64_t seq; /* the last event that was read */
    const char *hash;
    int64_t time;
    int64_t changes;
    bool is_signed;      /* at least in part, which ends the wait */
    const char *dropped; /* optional: an authority that must go first, so that it waits after all */
};

bool store_note_replay(struct store *store, const struct actor *by, const struct replayed *replayed,
                       struct error *err);

/* Ends the wait. */
bool store_accept_restore(struct store *store, const struct actor *by, const char *reason,
                          struct error *err);

/* A VM has shown a state from that time which the store lacks. Sets *is_new unless a restore or an
 * earlier rollback explains it. `replay` can then read on from the last event before the loss. */
bool store_note_rollback(struct store *store, int64_t lost_time, bool *is_new, struct error *err);

/* Reads all of a store that nobody else has open, and fails if SQLite finds it damaged. Returns
 * {seq, hash} of its last event, `fault` if its hash chain is broken, and `waiting` if it is a
 * restored portal's that still waits. The caller owns the result. */
json_t *store_examine_file(const char *path, struct error *err);

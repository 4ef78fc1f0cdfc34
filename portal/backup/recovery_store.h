/* What the store knows of the recovery key: which one is on record, and who last proved that they
 * hold it. The key itself is a file, because a backup must not write to an older store. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* {id}, with {proved, by, epoch} once it has been proved. JSON null if no key is on record. The
 * caller owns the result. */
json_t *store_recovery_key(struct store *store, struct error *err);

/* For a new portal, whose first event names the key. */
bool store_set_first_recovery_key(struct store *store, const char *id, struct error *err);

/* Records a change of key, which voids any proof. Does nothing if that key is on record. */
bool store_note_recovery_key(struct store *store, const struct actor *by, const char *id,
                             struct error *err);

bool store_note_recovery_proof(struct store *store, const struct actor *by, const char *id,
                               struct error *err);

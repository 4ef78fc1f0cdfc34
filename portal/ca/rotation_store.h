/* Which generations of the authorities are trusted, and who has moved to the newest. */
#pragma once

#include "portal/audit/store.h"
#include "portal/ca/keyring.h"
#include "portal/dispatch/holders.h"

/* The topic that each step of a rotation notifies. */
#define ROTATION_TOPIC "rotation"

/* It works on a store of any format. */
bool store_rotation(struct store *store, struct rotation *rotation, struct error *err);

/* Takes the step, after which nobody counts as moved, and records the event. */
bool store_set_rotation(struct store *store, const struct actor *by, struct rotation rotation,
                        struct event_draft event, struct error *err);

bool store_has_moved(struct store *store, const char *holder_id, bool *moved, struct error *err);

/* Records it only the first time. `authority` is the new one's fingerprint. */
bool store_note_move(struct store *store, const struct actor *by, const struct holder *holder,
                     const char *authority, struct error *err);

/* How many of each kind have not moved, as {"laptop": N, "vm": N, "staff": N}. */
json_t *store_count_stragglers(struct store *store, int64_t *total, struct error *err);

/* The ephemeral homes that agents have set aside. A VM's row lists them, each as {id, reason,
 * since, until, discard}. One is deleted when staff discard it, or when its time is up. */
#pragma once

#include "base/json.h"
#include "portal/dispatch/change.h"
#include "portal/dispatch/holders.h"

/* Notes that the run of the VM's sandbox may be of interest, so that its home is not wiped. A block
 * of one of the owner's laptops counts without this. */
bool store_note_concern(struct store *store, const char *vm_id, struct error *err);

/* Takes the VM's report of the homes that it now has. New ones are kept for that long. */
bool store_note_set_aside(struct store *store, const struct holder *vm, const json_t *ids,
                          int64_t retention, struct error *err);

/* Has the agent delete all that it has set aside so far. */
store_change_fn store_discard_homes;

/* Adds to an ephemeral VM's state what its agent needs: `stop`, `concerns`, which differs after any
 * block or alert, `in_question`, and `set_aside`. */
bool store_add_set_aside(struct store *store, const struct holder *vm, json_t *state,
                         struct error *err);

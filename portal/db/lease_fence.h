/* Keeps readers from renewing a lease while a cut for that VM is being committed.
 *
 * An agent's lease runs from the moment that it sent a sync. Readers answer syncs from a snapshot,
 * which lacks a cut until its commit has finished, however long that takes. So the writer raises a
 * fence for the laptop's owner before it reads the clock for the receipt, and a reader that meets
 * the fence hands the sync to the writer. Every sync that is answered without the cut was therefore
 * sent before that reading of the clock. The fence is in memory, so it holds within one process. */
#pragma once

#include "portal/db/store.h"

/* For the writer. The fence stands until this transaction ends. Returns the time, by the store's
 * clock, after which no sync from this person's VMs can be answered without its changes. */
int64_t lease_fence_raise(struct store *store, const char *email);

/* For a reader: true if its snapshot may lack a cut for one of this person's laptops. */
bool lease_fence_stands(const struct store *store, const char *email);

/* For store.c, before a transaction begins and after it has ended. */
void lease_fence_begin(struct store *store);
void lease_fence_end(struct store *store);

#include "portal/db/lease_fence.h"

#include "base/clock.h"
#include "base/names.h"
#include "portal/db/sqlite.h"

#include <stdatomic.h>

/* People who share a slot share a fence, which only sends a few more syncs to the writer. */
enum {
    SLOTS = 1 << 16
};

/* How many transactions that raised a fence have ended. */
static atomic_uint ended;

/* The value that `ended` must have had at a reader's start for its snapshot to hold the cut. */
static atomic_uint needed[SLOTS];

static atomic_uint *slot_of(const char *email)
{
    return &needed[name_hash(email) % SLOTS];
}

int64_t lease_fence_raise(struct store *store, const char *email)
{
    store->has_fence = true;
    atomic_store(slot_of(email), atomic_load(&ended) + 1);
    return store->now + clock_steady() - store->steady;
}

bool lease_fence_stands(const struct store *store, const char *email)
{
    return atomic_load(slot_of(email)) > store->fences_ended;
}

void lease_fence_begin(struct store *store)
{
    store->fences_ended = atomic_load(&ended);
}

void lease_fence_end(struct store *store)
{
    if (store->has_fence)
        atomic_fetch_add(&ended, 1);
    store->has_fence = false;
}

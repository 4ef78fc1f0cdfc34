/* Filling a store that nobody serves yet, for the files of this folder only. Indexes are built
 * from many rows at once, which is several times quicker than keeping them up row by row. */
#pragma once

#include "base/buf.h"
#include "portal/db/store.h"

struct bulk {
    struct buf create_indexes;
    struct backlog *events;
};

/* Outside a transaction. Until bulk_end the log and the indexes are incomplete. */
bool bulk_begin(struct store *store, struct error *err);
bool bulk_end(struct store *store, struct error *err);

void bulk_free(struct bulk *bulk);

/* Disk space that is reserved so that laptops can still be revoked when the disk is full. It is
 * allocated to the write-ahead log, past that file's end, because space freed on demand would go to
 * whatever filled the disk. While the reserve is short, a step must call store_use_reserve to
 * write. */
#pragma once

#include "portal/db/store.h"

/* For a writer, which must be the last of its process to close. */
void store_keep_reserve(struct store *store, int64_t bytes);

/* As of this transaction's start. Never true of a store that keeps no reserve. */
bool store_is_full(const struct store *store);

struct disk_room {
    int64_t bytes; /* free, once the reserve is whole */
    bool is_full;
};

/* The state of the store's disk right now, for any connection, given the size of the reserve. */
bool store_disk_room(const struct store *store, int64_t reserve_bytes, struct disk_room *room,
                     struct error *err);

/* Lets the rest of this step write although the disk is full. */
void store_use_reserve(struct store *store);

/* The rest is for store.c, and works without a reserve too. */
struct reserve;

/* Makes the reserve whole again if the log has grown into it. False if there is no room. */
bool reserve_top_up(struct reserve *reserve);

/* Closes the store's connection, and leaves the reserve on the disk for the next start. */
void reserve_close_with(struct store *store);

/* The last connection to close normally checkpoints the log and removes it, with the reserve. After
 * this call, it removes the log only if that is empty and holds no reserve. */
void reserve_leave_log(struct store *store);

/* Whole stores as files: their format, copies of them, and whether they are sound. None of this
 * migrates a store, so that a backup made before an upgrade still suits the older portal. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* Refuses, without writing to it, a file that is no portal store, and with ERROR_CONFLICT one from
 * a newer portal. *is_older says whether it has an older format than this portal's. */
bool snapshot_check_format(const char *path, bool *is_older, struct error *err);

/* Copies the store, as of one moment, into an empty file that is open as `fd`. It holds up no
 * writer. */
bool snapshot_copy(const char *path, const char *to, int fd, struct error *err);

/* A copy that is marked as a backup cannot be served, so nobody skips the restore by renaming. */
bool snapshot_mark(const char *path, bool is_backup, struct error *err);

/* Reads every page, and fails if SQLite finds the store damaged. */
bool snapshot_check_pages(struct store *store, struct error *err);

/* A host folder that is connected to a container: {path, name, writable}. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum {
    FOLDERS_MOST = 16
};

/* An absolute path in its one spelling, with no ".", ".." or empty part. */
bool folder_check_path(const char *path, struct error *err);

/* What it is called under /mnt. */
bool folder_check_name(const char *name, struct error *err);

/* The first of the `connected` folders that `wanted` takes away, or narrows from writable to
 * read-only; NULL if there is none. That ends a container's programs, because a file that is open
 * stays usable however its folder is unmounted. A folder that was refused does not count. */
const json_t *folder_find_withdrawn(const json_t *connected, const json_t *wanted);

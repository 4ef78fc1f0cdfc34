/* A new private file that gets its name only once it is whole and durable. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define AUTO_TEMPORARY_FILE AUTO(temporary_file_free)

struct temporary_file {
    char *path;
    char *temporary_path; /* NULL once it has its name */
    FILE *file;
};

/* Refuses a path that exists, or that lies in the portal's folder and so would be lost with it.
 * That folder may be NULL. Call temporary_file_free whatever the result. */
bool temporary_file_open(struct temporary_file *temporary, const char *path,
                         const char *portal_folder, struct error *err);

/* Flushes the file to the disk and drops it from the cache, so that a check reads what the disk
 * holds. */
bool temporary_file_sync(struct temporary_file *temporary, struct error *err);

/* Gives it its name, durably. Even now it replaces no file. */
bool temporary_file_publish(struct temporary_file *temporary, struct error *err);

/* Removes a file that was not published. */
void temporary_file_free(struct temporary_file *temporary);

/* Makes the names in the folder durable. */
bool folder_sync(const char *path, struct error *err);

/* "cannot ACTION PATH" with errno's reason. It is always false. */
bool fail_on_file(struct error *err, const char *action, const char *path);

/* A new private file that gets its name only once it is whole and durable. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define AUTO_DRAFT AUTO(draft_free)

struct draft {
    char *path;
    char *draft_path; /* NULL once it has its name */
    FILE *file;
};

/* Refuses a path that exists, or that lies in the portal's folder and so would be lost with it.
 * That folder may be NULL. Call draft_free whatever the result. */
bool draft_open(struct draft *draft, const char *path, const char *portal_folder,
                struct error *err);

/* Has all that was written reach the disk, and drops it from the cache, so that a check reads what
 * the disk holds. */
bool draft_sync(struct draft *draft, struct error *err);

/* Gives it its name, durably. Even now it replaces no file. */
bool draft_publish(struct draft *draft, struct error *err);

/* Removes a file that was not published. */
void draft_free(struct draft *draft);

/* Makes the names in the folder durable. */
bool folder_sync(const char *path, struct error *err);

/* "cannot ACTION PATH" with errno's reason. It is always false. */
bool fail_on_file(struct error *err, const char *action, const char *path);

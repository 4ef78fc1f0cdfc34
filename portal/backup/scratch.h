/* A private folder for the copy of the store that a backup checks before it encrypts it. The copy
 * holds no key, but it does hold people's names and the audit log. */
#pragma once

#include "portal/portal.h"
#include "portal/server/folder_lock.h"

#define AUTO_SCRATCH AUTO(scratch_free)
#define SCRATCH_NONE ((struct scratch){.lock = FOLDER_LOCK_NONE})

struct scratch {
    char *folder;
    char *store_path; /* an empty file in it */
    int fd;           /* open on that file, while there is a store_path */
    bool is_beside_backup;
    struct folder_lock lock; /* tells other backups that it is in use */
};

/* Uses the first place with room: the portal's folder, $TMPDIR, or the folder of the backup. First
 * removes from all three what killed backups have left. Call scratch_free whatever the result. */
bool scratch_open(struct scratch *scratch, const struct portal *portal, const char *backup_path,
                  struct error *err);

/* Removes the folder. */
void scratch_free(struct scratch *scratch);

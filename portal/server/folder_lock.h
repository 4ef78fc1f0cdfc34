/* Only one process may serve a portal's folder. Two would each grant leases, and neither would hear
 * of the other's revocations. The lock is on the folder itself, so it needs no room on the disk and
 * no deleted file undoes it. The kernel releases it however the process ends. */
#pragma once

#include "base/error.h"

#define AUTO_FOLDER_LOCK AUTO(folder_lock_release)
#define FOLDER_LOCK_NONE ((struct folder_lock){.fd = -1})

struct folder_lock {
    int fd;
    char *holder_path; /* NULL unless this process has named itself */
};

/* Never waits. If another process has the lock, fails with ERROR_CONFLICT and names it. */
bool folder_lock_take(struct folder_lock *lock, const char *folder, struct error *err);

/* Writes this process's id and host into the folder, for the error that others get. */
void folder_lock_name_holder(struct folder_lock *lock, const char *folder);

void folder_lock_release(struct folder_lock *lock);

#include "portal/server/folder_lock.h"

#include "base/clock.h"
#include "base/file.h"
#include "portal/portal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Named like the store's other files, so that backups leave it out. */
#define HOLDER_FILE PORTAL_STORE_FILE "-holder"

static bool refuse_held(const char *folder, struct error *err)
{
    AUTO_ERROR struct error unnamed = {0};
    AUTO_FREE char *holder = file_read_in(folder, HOLDER_FILE, &unnamed);
    if (!holder || !*holder) {
        error_set(err, ERROR_CONFLICT, "another sandbox-portal is using %s", folder);
        return advise(err, "Stop that one first. 'lslocks' shows which process it is.");
    }
    error_set(err, ERROR_CONFLICT, "another sandbox-portal is serving %s: %.*s", folder,
              (int)strcspn(holder, "\n"), holder);
    return advise(err, "Stop that one first. Only one portal can serve a folder.");
}

bool folder_lock_take(struct folder_lock *lock, const char *folder, struct error *err)
{
    *lock = (struct folder_lock){.fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (lock->fd >= 0 && flock(lock->fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    const int cause = errno;
    folder_lock_release(lock);
    if (cause == EWOULDBLOCK)
        return refuse_held(folder, err);
    error_set(err, ERROR_FAILED, "cannot lock %s: %s", folder, strerror(cause));
    return advise(err, "Check that this user may read it, and that it is on a local disk.");
}

/* A failure is no error, since a portal must start on a full disk. */
void folder_lock_name_holder(struct folder_lock *lock, const char *folder)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    lock->holder_path = path_join(folder, HOLDER_FILE);
    unlink(lock->holder_path);
    const int fd = open(lock->holder_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_PRIVATE);
    if (fd < 0)
        return;
    dprintf(fd, "process %ld on %s, since %s\n", (long)getpid(), host,
            clock_rfc3339(clock_now()).text);
    close(fd);
}

void folder_lock_release(struct folder_lock *lock)
{
    if (lock->holder_path)
        unlink(lock->holder_path);
    string_release(&lock->holder_path);
    if (lock->fd >= 0)
        close(lock->fd);
    lock->fd = -1;
}

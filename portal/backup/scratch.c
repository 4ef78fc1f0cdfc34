#include "portal/backup/scratch.h"

#include "base/file.h"
#include "base/text.h"
#include "portal/backup/temporary_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Named like the store's other files, so that backups leave it out. */
#define PREFIX PORTAL_STORE_FILE "-copy-"

/* A backup must not be what fills the portal's disk. */
#define ROOM_TO_SPARE (INT64_C(256) << 20)

/* A folder gets its file only once it is locked, so an empty one may be another backup's. */
static void remove_if_abandoned(const char *path)
{
    AUTO_ERROR struct error in_use = {0};
    AUTO_FOLDER_LOCK struct folder_lock lock = FOLDER_LOCK_NONE;
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !folder_is_empty(path) && folder_lock_take(&lock, path, &in_use))
        folder_remove(path);
}

static void remove_leftovers(const char *place)
{
    DIR *entries = opendir(place);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        AUTO_FREE char *path = path_join(place, entry->d_name);
        if (text_starts_with(entry->d_name, PREFIX))
            remove_if_abandoned(path);
    }
    if (entries)
        closedir(entries);
}

static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

static bool has_room(const char *place, const struct portal *portal, const char *destination)
{
    AUTO_FREE char *log_path = xasprintf("%s-wal", portal->store_path);
    const int64_t size = status_of(portal->store_path).st_size + status_of(log_path).st_size;
    const int64_t copies = status_of(place).st_dev == status_of(destination).st_dev ? 2 : 1;
    struct statvfs disk;
    return access(place, W_OK) == 0 && statvfs(place, &disk) == 0 &&
           (int64_t)(disk.f_bavail * disk.f_frsize) >= copies * size + ROOM_TO_SPARE;
}

bool scratch_open(struct scratch *scratch, const struct portal *portal, const char *backup_path,
                  struct error *err)
{
    AUTO_FREE char *backup = xstrdup(backup_path);
    const char *destination = dirname(backup);
    const char *temporary = getenv("TMPDIR");
    const char *const places[] = {portal->folder, temporary && *temporary ? temporary : "/tmp",
                                  destination};
    for (size_t i = 0; i < COUNT(places); i++)
        remove_leftovers(places[i]);
    size_t chosen = 0;
    while (chosen < COUNT(places) - 1 && !has_room(places[chosen], portal, destination))
        chosen++;
    scratch->is_beside_backup = chosen == COUNT(places) - 1;

    AUTO_FREE char *folder = path_join(places[chosen], PREFIX "XXXXXX");
    if (!mkdtemp(folder))
        return fail_on_file(err, "write in", places[chosen]);
    scratch->folder = string_take(&folder);
    /* Some network disks cannot lock a folder. Nobody can then take it for abandoned either. */
    AUTO_ERROR struct error no_locks = {0};
    folder_lock_take(&scratch->lock, scratch->folder, &no_locks);

    AUTO_FREE char *path = path_join(scratch->folder, PORTAL_STORE_FILE);
    scratch->fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, FILE_PRIVATE);
    if (scratch->fd < 0)
        return fail_on_file(err, "write", path);
    scratch->store_path = string_take(&path);
    return true;
}

void scratch_free(struct scratch *scratch)
{
    if (scratch->store_path)
        close(scratch->fd);
    if (scratch->folder)
        folder_remove(scratch->folder);
    folder_lock_release(&scratch->lock);
    string_release(&scratch->store_path);
    string_release(&scratch->folder);
}

#include "agent/kinds/schedules.h"

#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COPY_BYTES = 1 << 20
};

static const struct spool_folder {
    const char *kind;
    const char *path;
    bool by_owner; /* the account's files are those that it owns, not the one with its name */
} spools[] = {
    {"linger", "/var/lib/systemd/linger", false},
    {"crontab", "/var/spool/cron/crontabs", false}, /* Debian */
    {"crontab", "/var/spool/cron", false},          /* Red Hat */
    {"crontab", "/var/spool/cron/tabs", false},     /* SUSE */
    {"at", "/var/spool/cron/atjobs", true},
    {"at", "/var/spool/at", true},
    {"at", "/var/spool/atjobs", true},
};

static bool copy_file(const char *from, const char *to)
{
    AUTO_FD int source = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FD int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_PRIVATE);
    ssize_t count = source >= 0 && copy >= 0 ? 1 : -1;
    while (count > 0)
        count = sendfile(copy, source, NULL, COPY_BYTES);
    if (count == 0 && fsync(copy) == 0)
        return true;
    const int fault = errno;
    if (copy >= 0)
        unlink(to);
    errno = fault;
    return false;
}

static bool move_file(const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
           (copy_file(from, to) && unlink(from) == 0);
}

static bool set_aside(const struct spool_folder *spool, const char *name, const char *agent_folder,
                      struct strlist *moved, struct error *err)
{
    AUTO_FREE char *from = path_join(spool->path, name);
    AUTO_FREE char *folder = path_join(agent_folder, SCHEDULES_FOLDER);
    AUTO_FREE char *to =
        xasprintf("%s/%s.%s.%s", folder, clock_rfc3339_ms(clock_now()).text, spool->kind, name);
    if (!folder_create(folder, err))
        return false;
    if (!move_file(from, to)) {
        error_set(err, ERROR_FAILED, "cannot move %s to %s: %s", from, folder, strerror(errno));
        return advise(err, "Remove it by hand. No cut or stop is confirmed until then.");
    }
    strlist_add(moved, from);
    return true;
}

bool schedules_set_aside(const char *account, uid_t uid, const char *agent_folder,
                         struct strlist *moved, struct error *err)
{
    bool fine = true;
    for (const struct spool_folder *spool = spools; fine && spool < spools + COUNT(spools);
         spool++) {
        DIR *files = opendir(spool->path);
        if (!files && errno != ENOENT && errno != ENOTDIR)
            return fail(err, ERROR_FAILED, "cannot read %s: %s", spool->path, strerror(errno));
        for (const struct dirent *entry; fine && files && (entry = readdir(files));) {
            struct stat status;
            if (fstatat(dirfd(files), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                S_ISREG(status.st_mode) &&
                (spool->by_owner ? status.st_uid == uid : text_equal(entry->d_name, account)))
                fine = set_aside(spool, entry->d_name, agent_folder, moved, err);
        }
        if (files)
            closedir(files);
    }
    return fine;
}

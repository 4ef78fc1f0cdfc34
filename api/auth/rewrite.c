#include "api/auth/rewrite.h"

#include "base/file.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The path with links resolved, or NULL. */
static char *find_own(const char *name, struct stat *status)
{
    AUTO_FREE char *path = realpath(name, NULL);
    if (!path || stat(path, status) != 0 || !S_ISREG(status->st_mode) ||
        status->st_uid != geteuid() || !(status->st_mode & S_IWUSR))
        return NULL;
    AUTO_FREE char *folder = xstrdup(path);
    return access(dirname(folder), W_OK) == 0 ? string_take(&path) : NULL;
}

char *rewrite_read(const char *name)
{
    struct stat status;
    AUTO_FREE char *path = find_own(name, &status);
    AUTO_ERROR struct error not_text = {0};
    return path ? file_read(path, &not_text) : NULL;
}

bool rewrite_write(const char *name, const char *text)
{
    struct stat status;
    AUTO_FREE char *path = find_own(name, &status);
    AUTO_ERROR struct error left_as_it_was = {0};
    if (!path || !file_write(path, text, status.st_mode & 0700, &left_as_it_was))
        return false;

    /* The group's permissions are restored only if the new file has the same group. */
    const bool same_group = chown(path, (uid_t)-1, status.st_gid) == 0;
    chmod(path, status.st_mode & (same_group ? 0777U : 0707U));
    return true;
}

bool rewrite_prepare_spare(const char *name, const char *spare_path, struct error *err)
{
    AUTO_FREE char *folder = spare_path ? xstrdup(spare_path) : NULL;
    if (folder ? folder_create(dirname(folder), err) : fail(err, ERROR_FAILED, "HOME is not set"))
        return true;
    error_prefix(err, "%s cannot be rewritten, and there is no other place for a new certificate",
                 name);
    return advise(err, "Set XDG_STATE_HOME to a folder that you can write in.");
}

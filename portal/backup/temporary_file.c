#include "portal/backup/temporary_file.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool fail_on_file(struct error *err, const char *action, const char *path)
{
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    error_set(err, ERROR_FAILED, "cannot %s %s: %s", action, path, strerror(errno));
    return advise(err, full ? "Use a disk with more room." : "Check the path and its permissions.");
}

static char *parent_of(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

static bool lies_in(const char *path, const char *folder)
{
    AUTO_FREE char *parent = parent_of(path);
    AUTO_FREE char *inner = realpath(parent, NULL);
    AUTO_FREE char *outer = realpath(folder, NULL);
    return inner && outer && text_starts_with(inner, outer) && strchr("/", inner[strlen(outer)]);
}

static bool refuse_existing(const char *path, struct error *err)
{
    error_set(err, ERROR_CONFLICT, "%s already exists", path);
    return advise(err, "It was left alone. Give the name of a new file.");
}

bool temporary_file_open(struct temporary_file *temporary, const char *path,
                         const char *portal_folder, struct error *err)
{
    if (!*path || text_equal(path, "-")) {
        error_set(err, ERROR_USAGE, "the file to write needs a name");
        return advise(err, "It is read back to be checked, so a pipe will not do.");
    }
    if (file_exists(path))
        return refuse_existing(path, err);
    if (portal_folder && lies_in(path, portal_folder)) {
        error_set(err, ERROR_USAGE, "%s is in the portal's own folder", path);
        return advise(err, "Choose a place that would outlast it.");
    }
    AUTO_FREE char *name = xasprintf("%s.part-XXXXXX", path);
    const int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0)
        return fail_on_file(err, "write", path);
    *temporary = (struct temporary_file){xstrdup(path), string_take(&name), fdopen(fd, "r+")};
    return temporary->file || fail_on_file(err, "write", path);
}

bool temporary_file_sync(struct temporary_file *temporary, struct error *err)
{
    if (fflush(temporary->file) != 0 || ferror(temporary->file) ||
        fsync(fileno(temporary->file)) != 0)
        return fail_on_file(err, "write", temporary->path);
    posix_fadvise(fileno(temporary->file), 0, 0, POSIX_FADV_DONTNEED);
    return true;
}

bool folder_sync(const char *path, struct error *err)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool synced =
        (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) || fail_on_file(err, "sync", path);
    if (fd >= 0)
        close(fd);
    return synced;
}

bool temporary_file_publish(struct temporary_file *temporary, struct error *err)
{
    /* NFS lacks RENAME_NOREPLACE, and some other file systems lack hard links. */
    if (renameat2(AT_FDCWD, temporary->temporary_path, AT_FDCWD, temporary->path,
                  RENAME_NOREPLACE) != 0) {
        if (link(temporary->temporary_path, temporary->path) != 0)
            return errno == EEXIST ? refuse_existing(temporary->path, err)
                                   : fail_on_file(err, "write", temporary->path);
        unlink(temporary->temporary_path);
    }
    string_release(&temporary->temporary_path);
    AUTO_FREE char *parent = parent_of(temporary->path);
    return folder_sync(parent, err);
}

void temporary_file_free(struct temporary_file *temporary)
{
    if (temporary->file)
        fclose(temporary->file);
    if (temporary->temporary_path)
        unlink(temporary->temporary_path);
    free(temporary->temporary_path);
    free(temporary->path);
}

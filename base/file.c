#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    return xasprintf("%s/%s", folder, name);
}

char *path_from(const char *folder, const char *name)
{
    return *name == '/' ? xstrdup(name) : path_join(folder, name);
}

char *path_in_home(const char *variable, const char *fallback, const char *name)
{
    const char *base = getenv(variable);
    if (base && *base == '/')
        return path_join(base, name);
    const char *home = getenv("HOME");
    return home && *home ? xasprintf("%s/%s/%s", home, fallback, name) : NULL;
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_is_ordinary(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool fail_on(struct error *err, const char *action, const char *path)
{
    const int number = errno;
    error_set(err, ERROR_FAILED, "cannot %s %s: %s", action, path, strerror(number));
    if (number == ENOSPC || number == EDQUOT)
        return advise(err, "Free some space on that disk and try again.");
    return advise(err, "Check the path and its permissions.");
}

/* Reads straight into the result, so that a key leaves no copy in freed memory. */
static char *read_all(int fd, const char *path, size_t *count, struct error *err)
{
    AUTO_WIPE char *text = xcalloc(FILE_MAX_BYTES + 2, 1);
    size_t length = 0;
    for (ssize_t got = 1; got != 0 && length <= FILE_MAX_BYTES;) {
        got = read(fd, text + length, FILE_MAX_BYTES + 1 - length);
        if (got < 0 && errno != EINTR) {
            fail_on(err, "read", path);
            return NULL;
        }
        length += got > 0 ? (size_t)got : 0;
    }
    if (length <= FILE_MAX_BYTES && count) {
        *count = length;
        return string_take(&text);
    }
    if (length <= FILE_MAX_BYTES && strlen(text) == length)
        return xstrdup(text);
    error_set(err, ERROR_FAILED, "%s is %s", path,
              length > FILE_MAX_BYTES ? "larger than 1 MiB" : "not a plain text file");
    error_set_next(err, "Check that it is the right file, saved as UTF-8 text.");
    return NULL;
}

char *file_read(const char *path, struct error *err)
{
    return file_read_bytes(path, NULL, err);
}

char *file_read_bytes(const char *path, size_t *length, struct error *err)
{
    if (text_equal(path, "-"))
        return read_all(STDIN_FILENO, "standard input", length, err);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_on(err, "read", path);
        return NULL;
    }
    char *text = read_all(fd, path, length, err);
    close(fd);
    return text;
}

static bool write_all(int fd, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t written = write(fd, text, left);
        if (written < 0 && errno != EINTR)
            return false;
        text += written > 0 ? written : 0;
        left -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

static void sync_parent(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    const int fd = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

bool file_write(const char *path, const char *text, mode_t mode, struct error *err)
{
    if (file_exists(path) && !file_is_ordinary(path)) {
        error_set(err, ERROR_FAILED, "cannot write %s: it is not an ordinary file", path);
        return advise(err, "Give the name of a file.");
    }
    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    const int fd = mkstemp(temporary);
    if (fd < 0)
        return fail_on(err, "write", path);
    const bool written = fchmod(fd, mode) == 0 && write_all(fd, text) && fsync(fd) == 0 &&
                         rename(temporary, path) == 0;
    if (written) {
        sync_parent(path);
    } else {
        fail_on(err, "write", path);
        unlink(temporary);
    }
    close(fd);
    return written;
}

char *file_read_in(const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, name);
    return file_read(path, err);
}

char *file_read_from(const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *path = path_from(folder, name);
    return file_read(path, err);
}

bool file_write_in(const char *folder, const char *name, const char *text, mode_t mode,
                   struct error *err)
{
    AUTO_FREE char *path = path_join(folder, name);
    return file_write(path, text, mode, err);
}

bool folder_create(const char *path, struct error *err)
{
    AUTO_FREE char *partial = xasprintf("%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!file_exists(partial)) {
            if (mkdir(partial, 0700) != 0 && errno != EEXIST)
                return fail_on(err, "create", partial);
            sync_parent(partial);
        }
        *slash = '/';
    }
    return access(partial, W_OK | X_OK) == 0 || fail_on(err, "write in", path);
}

bool folder_is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT;
    const struct dirent *entry = readdir(folder);
    while (entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")))
        entry = readdir(folder);
    const bool empty = entry == NULL;
    closedir(folder);
    return empty;
}

char *folder_create_temporary(const char *prefix, struct error *err)
{
    const char *base = getenv("TMPDIR");
    AUTO_FREE char *path = xasprintf("%s/%s.XXXXXX", base && *base ? base : "/tmp", prefix);
    if (mkdtemp(path))
        return string_take(&path);
    fail_on(err, "create", path);
    return NULL;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

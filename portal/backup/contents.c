#include "portal/backup/contents.h"

#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/text.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/temporary_file.h"
#include "portal/portal.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_file(json_t *files, const FTSENT *entry, const char *name, struct error *err)
{
    size_t length = 0;
    AUTO_WIPE char *bytes = file_read_bytes(entry->fts_path, &length, err);
    if (!bytes)
        return false;
    AUTO_WIPE char *encoded = base64_encode(bytes, length);
    return json_array_append_new(files, json_pack("{sosiss}", "path", json_from_text(name), "mode",
                                                  (int)(entry->fts_statp->st_mode & FILE_PUBLIC),
                                                  "base64", encoded)) == 0;
}

static bool take_entry(FTS *tree, FTSENT *entry, const char *name, json_t *files,
                       struct strlist *left_out, struct error *err)
{
    if (text_starts_with(name, PORTAL_STORE_FILE) || text_equal(name, "lost+found") ||
        recovery_key_is_private_file(name))
        return fts_set(tree, entry, FTS_SKIP) == 0;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        errno = entry->fts_errno;
        return fail_on_file(err, "read", entry->fts_path);
    }
    if (entry->fts_info == FTS_F && entry->fts_statp->st_size <= FILE_MAX_BYTES)
        return add_file(files, entry, name, err);
    if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
        strlist_add(left_out, name);
    return true;
}

json_t *contents_read(const char *folder, struct strlist *left_out, struct error *err)
{
    AUTO_FREE char *root = path_join(folder, ".");
    AUTO_JSON json_t *files = json_array();
    FTS *tree = fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    bool fine = tree || fail_on_file(err, "read", folder);
    for (FTSENT *entry; fine && (errno = 0, entry = fts_read(tree));)
        fine = take_entry(tree, entry, entry->fts_level ? entry->fts_path + strlen(root) + 1 : "",
                          files, left_out, err);
    fine = fine && (errno == 0 || fail_on_file(err, "read", folder));
    if (tree)
        fts_close(tree);
    return fine ? json_incref(files) : NULL;
}

static bool stays_inside(const char *name)
{
    AUTO_FREE char *framed = xasprintf("/%s/", name);
    return !strstr(framed, "/../") && !strstr(framed, "//");
}

static bool write_file(const json_t *file, const char *folder, struct error *err)
{
    const char *name = json_text(file, "path");
    AUTO_BUF struct buf bytes = {0};
    if (!stays_inside(name) || !base64_decode(json_text(file, "base64"), &bytes))
        return fail(err, ERROR_FAILED, "the backup's file \"%s\" is not as a backup has it", name);
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *copy = xstrdup(path);
    const char *parent = dirname(copy);
    if (!folder_create(parent, err))
        return false;
    const int fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, FILE_PRIVATE);
    errno = fd < 0 ? errno : ENOSPC; /* which is what a short write means */
    const bool written =
        (fd >= 0 && write(fd, buf_text(&bytes), bytes.length) == (ssize_t)bytes.length &&
         fchmod(fd, (mode_t)json_number(file, "mode") & FILE_PUBLIC) == 0 && fsync(fd) == 0) ||
        fail_on_file(err, "write", path);
    if (fd >= 0)
        close(fd);
    return written && folder_sync(parent, err);
}

bool contents_write(const json_t *files, const char *folder, struct error *err)
{
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!write_file(json_array_get(files, i), folder, err))
            return false;
    return true;
}

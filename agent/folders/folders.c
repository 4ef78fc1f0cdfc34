#include "agent/folders/folders.h"

#include "agent/inside.h"
#include "agent/process/fd.h"
#include "api/model/folder.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OPEN_TIMEOUT (5 * SECOND)

/* What the thread works on. */
struct opening {
    char *path, *name, *roots, *agent_folder;
    int fd;
    struct error err;
};

/* Follows no symbolic link below the root, since anyone who can write there could plant one. */
static int open_below(const char *root, const char *rest, const char *own, struct error *err)
{
    AUTO_FREE char *real_root = realpath(root, NULL);
    AUTO_FREE char *asked = xasprintf("%s%s", real_root ? real_root : root, rest);
    const char *path = asked + (asked[1] == '/');
    if (path_is_within(path, own) || path_is_within(own, path)) {
        error_set(err, ERROR_FAILED, "it would show the agent's own files");
        return -1;
    }
    const struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    const int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0)
        error_set(err, ERROR_FAILED, "%s",
                  errno == ELOOP ? "its path has a symbolic link in it" : strerror(errno));
    return fd;
}

static int open_folder(const struct opening *opening, struct error *err)
{
    const char *path = opening->path;
    if (!folder_check_path(path, err) || !folder_check_name(opening->name, err))
        return -1;
    AUTO_STRLIST struct strlist roots = {0};
    strlist_split(&roots, opening->roots, ROOT_SEPARATORS);
    for (size_t i = 0; i < roots.count; i++) {
        char *root = roots.items[i];
        size_t length = strlen(root);
        while (length > 0 && root[length - 1] == '/')
            root[--length] = '\0';
        if (path_is_within(path, root))
            return open_below(length ? root : "/", path + length, opening->agent_folder, err);
    }
    error_set(err, ERROR_FAILED, "it is not below any of the folder_roots in " AGENT_SETTINGS_FILE);
    return -1;
}

static void run_opening(void *data)
{
    struct opening *opening = data;
    opening->fd = open_folder(opening, &opening->err);
}

static void free_opening(void *data)
{
    struct opening *opening = data;
    free(opening->path);
    free(opening->name);
    free(opening->roots);
    free(opening->agent_folder);
    fd_close(&opening->fd);
    error_clear(&opening->err);
    free(opening);
}

static bool is_settled(const struct folder_slot *slot)
{
    return slot->fd >= 0 || slot->refusal;
}

static void settle(struct folder_slot *slot, int fd, const char *refusal)
{
    const bool is_first = !is_settled(slot);
    fd_close(&slot->fd);
    slot->fd = fd;
    string_set(&slot->refusal, refusal);
    if (is_first)
        slot->folders->settled(slot->folders->context);
}

static void on_opened(void *context, void *data)
{
    struct opening *opening = data;
    settle(context, fd_take(&opening->fd), opening->err.cause);
    free_opening(opening);
}

static void on_late(void *context)
{
    settle(context, -1, "its file system does not answer");
}

void folders_reopen(struct folders *folders)
{
    static const struct offload_work work = {run_opening, free_opening, on_opened, on_late,
                                             OPEN_TIMEOUT};
    for (size_t i = 0; i < folders->count; i++) {
        struct folder_slot *slot = &folders->slots[i];
        if (offload_running(&slot->opening))
            continue;
        const json_t *folder = json_array_get(folders->wanted, i);
        struct opening *opening = xcalloc(1, sizeof *opening);
        *opening = (struct opening){
            xstrdup(json_text(folder, "path")), xstrdup(json_text(folder, "name")),
            xstrdup(folders->settings->folder_roots), xstrdup(folders->settings->folder), .fd = -1};
        offload_start(&slot->opening, folders->loop, &work, opening, slot);
    }
}

bool folders_open(struct folders *folders, json_t *wanted)
{
    if (!json_equal(wanted, folders->wanted)) {
        folders_close(folders);
        json_keep(&folders->wanted, wanted);
        folders->count = LESSER(json_array_size(wanted), COUNT(folders->slots));
        for (size_t i = 0; i < folders->count; i++)
            folders->slots[i] = (struct folder_slot){folders, .fd = -1};
        folders_reopen(folders);
    }
    for (size_t i = 0; i < folders->count; i++)
        if (!is_settled(&folders->slots[i]))
            return false;
    return true;
}

void folders_close(struct folders *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        offload_abandon(&folders->slots[i].opening);
        fd_close(&folders->slots[i].fd);
        string_release(&folders->slots[i].refusal);
    }
    folders->count = 0;
    json_release(&folders->wanted);
}

json_t *folders_connect(const struct folders *folders, struct strlist *argv,
                        struct descriptors *lent)
{
    json_t *outcomes = json_array();
    for (size_t i = 0; i < folders->count; i++) {
        const struct folder_slot *slot = &folders->slots[i];
        json_t *folder = json_deep_copy(json_array_get(folders->wanted, i));
        json_array_append_new(outcomes, folder);
        if (slot->fd < 0) {
            json_set_text(folder, "refused", slot->refusal);
            continue;
        }
        AUTO_FREE char *number = xasprintf("%zu", CHILD_FIRST_MORE_FD + lent->count);
        AUTO_FREE char *place = path_join(INSIDE_FOLDERS, json_text(folder, "name"));
        lent->items[lent->count++] = slot->fd;
        ADD_WORDS(argv, "--dir", INSIDE_FOLDERS,
                  json_flag(folder, "writable") ? "--bind-fd" : "--ro-bind-fd", number, place);
    }
    return outcomes;
}

#include "agent/kinds/sweeper.h"

#include "agent/process/cgroup.h"
#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/strlist.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#define SEARCH_TIMEOUT (5 * SECOND)
#define RETRY_AFTER SECOND

enum {
    NOBODY_UID = 65534,
    PASSES_WITHOUT_PAUSE = 20,
    PAUSE_MILLISECONDS = 10,
    COPY_BYTES = 1 << 20,
};

/* In the agent's folder. */
#define SCHEDULES_FOLDER "scheduled-work"

static const struct spool_folder {
    const char *kind;
    const char *path;
    bool by_owner; /* find the account's files by their owner, not by their name */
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

/* Moves the account's lingering mark, crontab and at jobs into SCHEDULES_FOLDER, and adds the path
 * that each had to `moved`. */
static bool schedules_set_aside(const char *account, uid_t uid, const char *agent_folder,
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

/* What the thread works on. */
struct search {
    uid_t uid;
    char *account, *agent_folder, *cgroup;
    json_t *in_sessions; /* these three are sets of process ids */
    json_t *cleared;
    json_t *killed;
    struct strlist set_aside;
    struct error err;
};

enum verdict {
    VERDICT_OTHER, /* another user's, or part of a session */
    VERDICT_ENDED,
    VERDICT_UNMANAGED,
    VERDICT_UNKNOWN,
};

static bool is_same_namespace(int namespace, const char *own_path)
{
    struct stat theirs;
    struct stat own;
    return fstat(namespace, &theirs) == 0 && stat(own_path, &own) == 0 &&
           theirs.st_ino == own.st_ino;
}

/* Without cgroups, a session is a PID namespace directly below the agent's. A PID namespace that
 * the account made for itself differs: it belongs to another user namespace. */
static bool is_in_namespace_made_by_root(const char *pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%s/ns/pid", pid);
    AUTO_FD int namespace = open(path, O_RDONLY | O_CLOEXEC);
    while (namespace >= 0) {
        AUTO_FD int parent = ioctl(namespace, NS_GET_PARENT);
        if (is_same_namespace(parent, "/proc/self/ns/pid")) {
            AUTO_FD int owner = ioctl(namespace, NS_GET_USERNS);
            return is_same_namespace(owner, "/proc/self/ns/user");
        }
        fd_close(&namespace);
        namespace = fd_take(&parent);
    }
    return false;
}

static bool is_in_session_cgroup(struct search *search, const char *pid)
{
    DIR *children = search->cgroup && !json_object_get(search->in_sessions, pid)
                        ? opendir(search->cgroup)
                        : NULL;
    for (const struct dirent *entry; children && (entry = readdir(children));) {
        if (entry->d_type != DT_DIR || *entry->d_name == '.')
            continue;
        AUTO_FREE char *cgroup = path_join(search->cgroup, entry->d_name);
        AUTO_STRLIST struct strlist members = {0};
        cgroup_list(cgroup, &members);
        for (size_t i = 0; i < members.count; i++)
            json_object_set_new(search->in_sessions, members.items[i], json_true());
    }
    if (children)
        closedir(children);
    return json_object_get(search->in_sessions, pid) != NULL;
}

static bool has_uid(const char *status, uid_t uid)
{
    const char *line = strstr(status, "\nUid:");
    if (!line)
        return true; /* which keeps the process from being cleared */

    /* Ignore the effective id: root's servers switch to a user's for a moment. */
    char *rest = NULL;
    const unsigned long real = strtoul(line + strlen("\nUid:"), &rest, 10);
    UNUSED const unsigned long effective = strtoul(rest, &rest, 10);
    return real == uid || strtoul(rest, NULL, 10) == uid;
}

/* The pidfd comes first, so that the signal cannot reach a later process with that id. */
static enum verdict kill_if_unmanaged(struct search *search, const char *pid)
{
    AUTO_FD int process = pidfd_open((pid_t)strtol(pid, NULL, 10), 0);
    if (process < 0)
        return errno == ESRCH || errno == EINVAL || errno == ENOENT ? VERDICT_ENDED
                                                                    : VERDICT_UNKNOWN;
    AUTO_FREE char *path = xasprintf("/proc/%s/status", pid);
    AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *status = fd_read_all(file);
    if (!has_uid(status, search->uid))
        return VERDICT_OTHER;
    if (fd_is_readable(process, 0))
        return VERDICT_ENDED;
    if (!strstr(status, "\nUid:"))
        return VERDICT_UNKNOWN;
    if (is_in_session_cgroup(search, pid) || is_in_namespace_made_by_root(pid))
        return VERDICT_OTHER;
    if (pidfd_send_signal(process, SIGKILL, NULL, 0) == 0)
        json_object_set_new(search->killed, pid, json_true());
    return VERDICT_UNMANAGED;
}

/* True if no unmanaged process is left. A process that ended before it was checked may have forked
 * first, so it calls for another pass. A pass skips the processes that are cleared already. */
static bool make_pass(struct search *search)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool none = true;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        if (!text_to_number(entry->d_name, &(int64_t){0}) ||
            json_object_get(search->cleared, entry->d_name))
            continue;
        const enum verdict verdict = kill_if_unmanaged(search, entry->d_name);
        if (verdict == VERDICT_OTHER || verdict == VERDICT_ENDED)
            json_object_set_new(search->cleared, entry->d_name, json_true());
        none = none && verdict == VERDICT_OTHER;
    }
    closedir(processes);
    return none;
}

/* Checks every process again, since a child of root may have switched to the account meanwhile. */
static bool kill_all(struct search *search)
{
    json_object_clear(search->cleared);
    const int64_t deadline = clock_steady() + SEARCH_TIMEOUT;
    for (int pass = 0; !make_pass(search); pass++) {
        if (clock_steady() > deadline) {
            error_set(&search->err, ERROR_FAILED,
                      "processes of %s outside its sessions have not all ended", search->account);
            return advise(&search->err, "Look for a service that keeps starting them, or for a "
                                        "mount that does not answer.");
        }
        if (pass >= PASSES_WITHOUT_PAUSE)
            poll(NULL, 0, PAUSE_MILLISECONDS);
    }
    return true;
}

/* A process can schedule work until it is killed, and scheduled work can start a process until it
 * is removed. So both steps are repeated until nothing more is found. */
static void run_search(void *data)
{
    struct search *search = data;
    size_t found = 0;
    do
        found = search->set_aside.count;
    while (kill_all(search) &&
           schedules_set_aside(search->account, search->uid, search->agent_folder,
                               &search->set_aside, &search->err) &&
           search->set_aside.count > found);
}

static void free_search(void *data)
{
    struct search *search = data;
    free(search->account);
    free(search->agent_folder);
    free(search->cgroup);
    json_decref(search->in_sessions);
    json_decref(search->cleared);
    json_decref(search->killed);
    strlist_free(&search->set_aside);
    error_clear(&search->err);
    free(search);
}

static void start_search(void *context);

static void on_searched(void *context, void *data)
{
    struct sweeper *sweeper = context;
    const struct search *search = data;
    if (json_object_size(search->killed) > 0)
        LOG(WARNING, "ended processes outside the sessions", LOG_TEXT("account", search->account),
            LOG_NUMBER("processes", (int64_t)json_object_size(search->killed)));
    for (size_t i = 0; i < search->set_aside.count; i++)
        LOG(WARNING, "set scheduled work aside", LOG_TEXT("file", search->set_aside.items[i]));
    const bool failed = search->err.code != ERROR_NONE;
    if (failed)
        log_error(&search->err);
    free_search(data);

    if (failed || sweeper->again) {
        sweeper->awaited = true;
        sweeper->retry = (struct timer){.fire = start_search, .context = sweeper};
        timer_start(sweeper->loop, &sweeper->retry, sweeper->again ? 0 : RETRY_AFTER);
    } else if (sweeper->awaited) {
        sweeper->awaited = false;
        sweeper->ended(sweeper->context);
    }
}

static void start_search(void *context)
{
    static const struct offload_work work = {run_search, free_search, .done = on_searched};
    struct sweeper *sweeper = context;
    struct search *search = xcalloc(1, sizeof *search);
    *search = (struct search){sweeper->uid,
                              xstrdup(sweeper->settings->account),
                              xstrdup(sweeper->settings->folder),
                              .in_sessions = json_object(),
                              .cleared = json_object(),
                              .killed = json_object()};
    string_set(&search->cgroup, sweeper->cgroup);
    sweeper->again = false;
    offload_start(&sweeper->search, sweeper->loop, &work, search, sweeper);
}

void sweeper_set_account(struct sweeper *sweeper, uid_t uid)
{
    sweeper->uid = geteuid() == 0 && uid != NOBODY_UID ? uid : 0;
}

void sweeper_recheck(struct sweeper *sweeper, const char *cgroup)
{
    string_set(&sweeper->cgroup, cgroup);
    if (sweeper->uid && !offload_running(&sweeper->search) && !timer_running(&sweeper->retry))
        start_search(sweeper);
}

void sweeper_run(struct sweeper *sweeper, const char *cgroup)
{
    sweeper->awaited = sweeper->again = sweeper->uid != 0;
    sweeper_recheck(sweeper, cgroup);
}

void sweeper_close(struct sweeper *sweeper)
{
    offload_abandon(&sweeper->search);
    timer_stop(&sweeper->retry);
    string_release(&sweeper->cgroup);
}

#include "agent/process/init.h"

#include "agent/process/fd.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>

/* Fields of /proc/PID/stat, counted from the one after the program's name. */
enum {
    PARENT_FIELD = 1,
    STARTED_FIELD = 19,
};

void process_read_status(const char *folder, struct strlist *fields)
{
    AUTO_FREE char *path = path_join(folder, "stat");
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *text = fd_read_all(fd);
    const char *name_end = strrchr(text, ')');
    strlist_split(fields, name_end ? name_end + 1 : "", " ");
}

static bool read_status(pid_t pid, int64_t *parent, int64_t *started)
{
    AUTO_FREE char *folder = xasprintf("/proc/%d", pid);
    AUTO_STRLIST struct strlist fields = {0};
    process_read_status(folder, &fields);
    return fields.count > STARTED_FIELD && text_to_number(fields.items[PARENT_FIELD], parent) &&
           text_to_number(fields.items[STARTED_FIELD], started);
}

/* This and init_reopen open the pidfd before they check the process, in case its id is reused. */
bool init_find(struct init *init, int info, pid_t bwrap)
{
    AUTO_FREE char *text = fd_read_all(info);
    AUTO_JSON json_t *told = json_loads(text, 0, NULL);
    const pid_t pid = (pid_t)json_number(told, "child-pid");
    AUTO_FD int fd = pid > 0 ? pidfd_open(pid, 0) : -1;
    int64_t parent = 0;
    int64_t started = 0;
    if (fd < 0 || !read_status(pid, &parent, &started) || parent != bwrap)
        return false;
    *init = (struct init){pid, started, fd_take(&fd)};
    return true;
}

bool init_reopen(struct init *init)
{
    AUTO_FD int fd = pidfd_open(init->pid, 0);
    init->fd = -1;

    /* EINVAL and ENOENT mean that the id now belongs to a thread. */
    if (fd < 0)
        return errno == ESRCH || errno == EINVAL || errno == ENOENT;
    int64_t parent = 0;
    int64_t started = 0;
    if (!read_status(init->pid, &parent, &started))
        return fd_is_readable(fd, 0);
    if (started == init->started)
        init->fd = fd_take(&fd);
    return true;
}

bool init_is_alive(const struct init *init)
{
    return init->fd >= 0 && !fd_is_readable(init->fd, 0);
}

void init_list(pid_t init, struct strlist *folders)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/root/proc", init);
    DIR *processes = opendir(path);
    if (!processes)
        return;
    int64_t pid = 0;
    for (const struct dirent *entry; (entry = readdir(processes));)
        if (text_to_number(entry->d_name, &pid) && pid != 1)
            strlist_own(folders, path_join(path, entry->d_name));
    closedir(processes);
}

int64_t init_count(const struct init *init)
{
    AUTO_STRLIST struct strlist folders = {0};
    if (init_is_alive(init))
        init_list(init->pid, &folders);
    return (int64_t)folders.count;
}

bool init_kill(const struct init *init)
{
    return pidfd_send_signal(init->fd, SIGKILL, NULL, 0) == 0 || errno == ESRCH;
}

#include "agent/process/cgroup.h"

#include "agent/process/fd.h"
#include "base/file.h"
#include "base/strlist.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOUNT_POINT_FIELD = 4
};

static int open_in(const char *cgroup, const char *name, int mode)
{
    AUTO_FREE char *path = path_join(cgroup, name);
    return open(path, mode | O_CLOEXEC);
}

/* Creates it at the root of the hierarchy. A service manager empties the agent's own cgroup on a
 * restart, with everything below it. */
static char *make_under(const char *mount_point, const char *vm, const char *control)
{
    AUTO_FREE char *cgroup = xasprintf("%s/sandbox-agent.%s", mount_point, vm);
    if (mkdir(cgroup, 0755) != 0 && errno != EEXIST)
        return NULL;
    AUTO_FD int fd = open_in(cgroup, control, O_WRONLY);
    if (fd >= 0)
        return string_take(&cgroup);
    rmdir(cgroup);
    return NULL;
}

static char *make_in_hierarchy(const char *type, const char *option, const char *vm,
                               const char *control)
{
    AUTO_FD int fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *text = fd_read_all(fd);
    AUTO_STRLIST struct strlist mounts = {0};
    strlist_split(&mounts, text, "\n");
    char *cgroup = NULL;
    for (size_t i = 0; !cgroup && i < mounts.count; i++) {
        const char *kind = strstr(mounts.items[i], type);
        AUTO_STRLIST struct strlist fields = {0};
        AUTO_STRLIST struct strlist options = {0};
        strlist_split(&fields, mounts.items[i], " ");
        strlist_split(&options, kind ? kind : "", " ,");
        if (strlist_has(&options, option) && fields.count > MOUNT_POINT_FIELD)
            cgroup = make_under(fields.items[MOUNT_POINT_FIELD], vm, control);
    }
    return cgroup;
}

char *cgroup_make_parent(const char *vm)
{
    return make_in_hierarchy(" - cgroup2 ", "cgroup2", vm, "cgroup.kill");
}

char *cgroup_make_legacy(const char *controller, const char *vm)
{
    return make_in_hierarchy(" - cgroup ", controller, vm, "cgroup.procs");
}

bool cgroup_write(const char *cgroup, const char *control, const char *value)
{
    AUTO_FD int fd = open_in(cgroup, control, O_WRONLY);
    return fd >= 0 && write(fd, value, strlen(value)) == (ssize_t)strlen(value);
}

void cgroup_list(const char *cgroup, struct strlist *pids)
{
    AUTO_FD int fd = open_in(cgroup, "cgroup.procs", O_RDONLY);
    AUTO_FREE char *text = fd_read_all(fd);
    strlist_split(pids, text, "\n");
}

int cgroup_open_events(const char *cgroup)
{
    return open_in(cgroup, "cgroup.events", O_RDONLY);
}

bool cgroup_is_empty(int events)
{
    char text[256] = "";

    /* Only an empty group can have been removed. */
    if (pread(events, text, sizeof text - 1, 0) < 0)
        return errno == ENODEV;
    return strstr(text, "populated 0") != NULL;
}

int64_t cgroup_count(const char *cgroup)
{
    AUTO_STRLIST struct strlist pids = {0};
    cgroup_list(cgroup, &pids);
    return (int64_t)pids.count;
}

bool cgroup_kill(const char *cgroup)
{
    return cgroup_write(cgroup, "cgroup.kill", "1");
}

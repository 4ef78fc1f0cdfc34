#include "agent/sandbox/cgroup.h"

#include "agent/fd.h"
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

static int open_in(const char *group, const char *name, int mode)
{
    AUTO_FREE char *path = path_join(group, name);
    return open(path, mode | O_CLOEXEC);
}

static char *make_under(const char *mount_point, const char *vm)
{
    AUTO_FREE char *group = xasprintf("%s/sandbox-agent.%s", mount_point, vm);
    if (mkdir(group, 0755) != 0 && errno != EEXIST)
        return NULL;
    AUTO_FD int killer = open_in(group, "cgroup.kill", O_WRONLY);
    if (killer >= 0)
        return string_take(&group);
    rmdir(group);
    return NULL;
}

/* At the top, and not below the agent's own group, which a service manager empties on a restart. */
char *cgroup_make_parent(const char *vm)
{
    AUTO_FD int fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *text = fd_read_all(fd);
    AUTO_STRLIST struct strlist mounts = {0};
    strlist_split(&mounts, text, "\n");
    char *group = NULL;
    for (size_t i = 0; !group && i < mounts.count; i++) {
        AUTO_STRLIST struct strlist fields = {0};
        strlist_split(&fields, mounts.items[i], " ");
        if (strstr(mounts.items[i], " - cgroup2 ") && fields.count > MOUNT_POINT_FIELD)
            group = make_under(fields.items[MOUNT_POINT_FIELD], vm);
    }
    return group;
}

int cgroup_open_events(const char *group)
{
    return open_in(group, "cgroup.events", O_RDONLY);
}

bool cgroup_is_empty(int events)
{
    char text[256] = "";

    /* Only an empty group can have been removed. */
    if (pread(events, text, sizeof text - 1, 0) < 0)
        return errno == ENODEV;
    return strstr(text, "populated 0") != NULL;
}

int64_t cgroup_count(const char *group)
{
    AUTO_FD int fd = open_in(group, "cgroup.procs", O_RDONLY);
    AUTO_FREE char *text = fd_read_all(fd);
    int64_t count = 0;
    for (const char *c = text; *c; c++)
        count += *c == '\n';
    return count;
}

bool cgroup_kill(const char *group)
{
    AUTO_FD int fd = open_in(group, "cgroup.kill", O_WRONLY);
    return fd >= 0 && write(fd, "1", 1) == 1;
}

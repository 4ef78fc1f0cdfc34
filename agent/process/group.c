#include "agent/process/group.h"

#include "agent/process/cgroup.h"
#include "agent/process/fd.h"
#include "agent/settings.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILL_AGAIN_AFTER SECOND

/* Returns the kernel's boot id, or NULL. The caller frees it. */
static char *record_boot(struct error *err)
{
    return file_read("/proc/sys/kernel/random/boot_id", err);
}

static bool record_write(const struct process_group *group, struct error *err)
{
    AUTO_JSON json_t *record = json_pack(
        "{ssss*ss*sisI}", "boot", group->groups->boot, "device", group->device, "cgroup",
        group->cgroup, "pid", group->init.pid, "started", (json_int_t)group->init.started);
    AUTO_FREE char *text = json_encode(record);
    return file_swap_in(group->groups->folder, group->id, text, err);
}

static bool fail_to_recover(const struct process_group *group, struct error *err)
{
    error_set(err, ERROR_FAILED, "cannot find the processes of %s/%s: %s", group->groups->folder,
              group->id, strerror(errno));
    return advise(err, "They could not be cut. Fix the cause, or restart the machine.");
}

/* Fills in a new group from its record. The group stays empty if the record is from another
 * boot. */
static bool record_read(struct process_group *group, struct error *err)
{
    AUTO_FREE char *path = path_join(group->groups->folder, group->id);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_to_recover(group, err);
    AUTO_FREE char *text = fd_read_all(fd);
    AUTO_JSON json_t *record = json_loads(text, 0, NULL);
    if (!text_equal(json_text(record, "boot"), group->groups->boot))
        return true;

    string_set(&group->device, json_string_value(json_object_get(record, "device")));
    string_set(&group->cgroup, json_string_value(json_object_get(record, "cgroup")));
    group->init.pid = (pid_t)json_number(record, "pid");
    group->init.started = json_number(record, "started");
    if (group->init.pid > 0 && !init_reopen(&group->init))
        return fail_to_recover(group, err);
    group->events = group->cgroup ? cgroup_open_events(group->cgroup) : -1;
    return !group->cgroup || group->events >= 0 || errno == ENOENT || fail_to_recover(group, err);
}

static void record_remove(const struct process_group *group)
{
    AUTO_FREE char *path = path_join(group->groups->folder, group->id);
    unlink(path);
}

static struct process_group *add_group(struct process_groups *groups, const char *id)
{
    struct process_group *group = xcalloc(1, sizeof *group);
    *group = (struct process_group){
        groups,     xstrdup(id),     .events = -1,       .init.fd = -1,
        .info = -1, .leader_fd = -1, .proxy_socket = -1, .next = groups->first};
    groups->first = group;
    return group;
}

static void free_group(struct process_group *group)
{
    struct process_group **link = &group->groups->first;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    int *const fds[] = {&group->events, &group->init.fd, &group->info, &group->leader_fd};
    for (size_t i = 0; i < COUNT(fds); i++)
        fd_drop(group->groups->loop, fds[i]);
    fd_shut_down(&group->proxy_socket);
    free(group->id);
    free(group->device);
    free(group->cgroup);
    free(group);
}

static void on_change(void *context, int fd, short events);

/* Removes the process group if nothing is left of it, and otherwise waits for that. */
static void review(struct process_group *group)
{
    struct process_groups *groups = group->groups;
    if (group->leader || group->leader_ended)
        return;
    if (group->events >= 0 && !cgroup_is_empty(group->events)) {
        loop_watch(groups->loop, group->events, POLLPRI, on_change, group);
    } else if (group->events < 0 && init_is_alive(&group->init)) {
        loop_watch(groups->loop, group->init.fd, POLLIN, on_change, group);
    } else {
        if (group->cgroup)
            rmdir(group->cgroup);
        record_remove(group);
        free_group(group);
        groups->emptied(groups->context);
    }
}

static void on_change(void *context, UNUSED int fd, UNUSED short events)
{
    review(context);
}

static void on_leader_end(void *context, UNUSED int fd, UNUSED short events)
{
    struct process_group *group = context;

    /* An init that was never recorded is still in the leader's POSIX process group. */
    if (group->info >= 0)
        child_kill(group->leader);
    waitpid(group->leader, NULL, 0);
    group->leader = 0;
    fd_drop(group->groups->loop, &group->leader_fd);
    if (group->leader_ended)
        group->leader_ended(group->context);
    else
        review(group);
}

static void send_kill(const struct process_group *group)
{
    /* The leader first: it may not have joined the cgroup yet. */
    if (group->leader)
        child_kill(group->leader);
    if (group->events >= 0 ? !cgroup_kill(group->cgroup)
                           : group->init.fd >= 0 && !init_kill(&group->init))
        log_line("error: cannot kill the processes of %s: %s", group->id, strerror(errno));
}

static void review_all(void *context)
{
    struct process_groups *groups = context;
    for (struct process_group *group = groups->first, *next; group; group = next) {
        next = group->next;
        if (group->dying)
            send_kill(group);
        review(group);
    }
    if (groups_are_dying(groups))
        timer_start(groups->loop, &groups->retry, KILL_AGAIN_AFTER);
}

void group_release(struct process_group *group)
{
    group->leader_ended = NULL;
    timer_start(group->groups->loop, &group->groups->retry, 0);
}

int64_t group_kill(struct process_group *group)
{
    if (group->dying)
        return 0;
    const int64_t count =
        group->events >= 0 ? cgroup_count(group->cgroup) : init_count(&group->init);
    group->dying = true;
    send_kill(group);
    timer_start(group->groups->loop, &group->groups->retry, 0);
    return count;
}

static bool prepare(struct process_group *group, const struct group_launch *launch,
                    struct error *err)
{
    if (launch->has_init) {
        group->info = memfd_create("info", MFD_CLOEXEC);
        if (group->info < 0)
            return fail(err, ERROR_FAILED, "cannot make a file in memory: %s", strerror(errno));
    }
    if (!launch->parent_cgroup)
        return true;
    group->cgroup = path_join(launch->parent_cgroup, group->id);
    if (!record_write(group, err))
        return false;
    if (mkdir(group->cgroup, 0755) == 0)
        group->events = cgroup_open_events(group->cgroup);
    return group->events >= 0 ||
           fail(err, ERROR_FAILED, "cannot make the cgroup %s: %s", group->cgroup, strerror(errno));
}

static bool start_leader(struct process_group *group, const struct group_launch *launch,
                         struct error *err)
{
    AUTO_STRLIST struct strlist cgroups = {0};
    if (group->cgroup)
        strlist_add(&cgroups, group->cgroup);
    for (size_t i = 0; launch->other_cgroups && i < launch->other_cgroups->count; i++)
        strlist_add(&cgroups, launch->other_cgroups->items[i]);
    const struct child child = {launch->argv, launch->input, launch->output, launch->errors,
                                group->info,  launch->enter, launch->more,   &cgroups};
    const pid_t pid = child_start(&child, err);
    if (pid < 0)
        return false;
    group->leader_fd = pidfd_open(pid, 0);
    if (group->leader_fd < 0) {
        error_set(err, ERROR_FAILED, "cannot watch a process: %s", strerror(errno));
        child_kill(pid);
        waitpid(pid, NULL, 0);
        return false;
    }
    group->leader = pid;
    loop_watch(group->groups->loop, group->leader_fd, POLLIN, on_leader_end, group);
    return true;
}

struct process_group *group_start(struct process_groups *groups, const struct group_launch *launch,
                                  struct error *err)
{
    struct process_group *group = add_group(groups, launch->id);
    if (prepare(group, launch, err) && start_leader(group, launch, err))
        return group;
    group_kill(group);
    return NULL;
}

bool group_record_init(struct process_group *group, struct error *err)
{
    if (group->info < 0)
        return true;
    if (!group->leader || !init_find(&group->init, group->info, group->leader))
        return fail(err, ERROR_FAILED, "the sandbox ended as it began");
    fd_close(&group->info);
    return record_write(group, err);
}

bool group_set_device(struct process_group *group, const char *device, struct error *err)
{
    string_set(&group->device, device);
    return record_write(group, err);
}

bool groups_open(struct process_groups *groups, const char *agent_folder, struct error *err)
{
    groups->folder = path_join(agent_folder, AGENT_GROUPS_FOLDER);
    groups->retry = (struct timer){.fire = review_all, .context = groups};
    groups->boot = record_boot(err);
    if (!groups->boot || !folder_create(groups->folder, err))
        return false;
    DIR *records = opendir(groups->folder);
    if (!records)
        return fail(err, ERROR_FAILED, "cannot read %s: %s", groups->folder, strerror(errno));
    bool read = true;
    for (const struct dirent *entry; read && (entry = readdir(records));)
        read = !id_is_plain(entry->d_name) || record_read(add_group(groups, entry->d_name), err);
    closedir(records);
    if (!read)
        return false;

    /* A group with no known device could never be cut, so it is killed now. */
    for (struct process_group *group = groups->first; group; group = group->next)
        if (!group->device)
            group_kill(group);
    timer_start(groups->loop, &groups->retry, 0);
    return true;
}

void groups_close(struct process_groups *groups)
{
    timer_stop(&groups->retry);
    for (struct process_group *group = groups->first, *next; group; group = next) {
        next = group->next;
        free_group(group);
    }
    string_release(&groups->folder);
    string_release(&groups->boot);
}

struct process_group *groups_find(const struct process_groups *groups, const char *id)
{
    struct process_group *group = groups->first;
    while (group && !text_equal(group->id, id))
        group = group->next;
    return group;
}

bool groups_are_dying(const struct process_groups *groups)
{
    const struct process_group *group = groups->first;
    while (group && !group->dying)
        group = group->next;
    return group != NULL;
}

bool group_is_infra(const struct process_group *group)
{
    return group->device && text_equal(group->device, INFRA_DEVICE);
}

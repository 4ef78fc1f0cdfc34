#include "agent/process/group.h"

#include "agent/egress/proxy.h"
#include "agent/portal/desired_state.h"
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

/* What tells this boot of the machine from others, or NULL. The caller frees it. */
static char *record_boot(struct error *err)
{
    return file_read("/proc/sys/kernel/random/boot_id", err);
}

static bool record_write(const struct cell *cell, struct error *err)
{
    AUTO_JSON json_t *record =
        json_pack("{ssss*ss*sisI}", "boot", cell->cells->boot, "device", cell->device, "cgroup",
                  cell->cgroup, "pid", cell->init.pid, "started", (json_int_t)cell->init.started);
    AUTO_FREE char *text = json_encode(record);
    return file_swap_in(cell->cells->folder, cell->id, text, err);
}

static bool lose_track(const struct cell *cell, struct error *err)
{
    error_set(err, ERROR_FAILED, "cannot find the processes of %s/%s: %s", cell->cells->folder,
              cell->id, strerror(errno));
    return advise(err, "They could not be cut. Mend the cause, or restart the machine.");
}

/* Fills in a blank cell that has its id. It stays blank if its processes cannot be running. */
static bool record_read(struct cell *cell, struct error *err)
{
    AUTO_FREE char *path = path_join(cell->cells->folder, cell->id);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return lose_track(cell, err);
    AUTO_FREE char *text = fd_read_all(fd);
    AUTO_JSON json_t *record = json_loads(text, 0, NULL);
    if (!text_equal(json_text(record, "boot"), cell->cells->boot))
        return true;

    string_set(&cell->device, json_string_value(json_object_get(record, "device")));
    string_set(&cell->cgroup, json_string_value(json_object_get(record, "cgroup")));
    cell->init.pid = (pid_t)json_number(record, "pid");
    cell->init.started = json_number(record, "started");
    if (cell->init.pid > 0 && !init_reopen(&cell->init))
        return lose_track(cell, err);
    cell->events = cell->cgroup ? cgroup_open_events(cell->cgroup) : -1;
    return !cell->cgroup || cell->events >= 0 || errno == ENOENT || lose_track(cell, err);
}

static void record_remove(const struct cell *cell)
{
    AUTO_FREE char *path = path_join(cell->cells->folder, cell->id);
    unlink(path);
}

static struct cell *add_cell(struct cells *cells, const char *id)
{
    struct cell *cell = xcalloc(1, sizeof *cell);
    *cell = (struct cell){cells,      xstrdup(id),     .events = -1, .init.fd = -1,
                          .info = -1, .leader_fd = -1, .door = -1,   .next = cells->first};
    cells->first = cell;
    return cell;
}

static void free_cell(struct cell *cell)
{
    struct cell **link = &cell->cells->first;
    while (*link != cell)
        link = &(*link)->next;
    *link = cell->next;
    int *const fds[] = {&cell->events, &cell->init.fd, &cell->info, &cell->leader_fd};
    for (size_t i = 0; i < COUNT(fds); i++)
        fd_drop(cell->cells->loop, fds[i]);
    door_shut(&cell->door);
    free(cell->id);
    free(cell->device);
    free(cell->cgroup);
    free(cell);
}

static void on_change(void *context, int fd, short events);

/* Removes the cell if nothing is left of it, and otherwise waits for that. */
static void review(struct cell *cell)
{
    struct cells *cells = cell->cells;
    if (cell->leader || cell->leader_ended)
        return;
    if (cell->events >= 0 && !cgroup_is_empty(cell->events)) {
        loop_watch(cells->loop, cell->events, POLLPRI, on_change, cell);
    } else if (cell->events < 0 && init_is_alive(&cell->init)) {
        loop_watch(cells->loop, cell->init.fd, POLLIN, on_change, cell);
    } else {
        if (cell->cgroup)
            rmdir(cell->cgroup);
        record_remove(cell);
        free_cell(cell);
        cells->emptied(cells->context);
    }
}

static void on_change(void *context, UNUSED int fd, UNUSED short events)
{
    review(context);
}

static void on_leader_end(void *context, UNUSED int fd, UNUSED short events)
{
    struct cell *cell = context;

    /* An init that was never found is still in the leader's process group. */
    if (cell->info >= 0)
        child_kill(cell->leader);
    waitpid(cell->leader, NULL, 0);
    cell->leader = 0;
    fd_drop(cell->cells->loop, &cell->leader_fd);
    if (cell->leader_ended)
        cell->leader_ended(cell->context);
    else
        review(cell);
}

static void send_kill(const struct cell *cell)
{
    /* The leader first: it may not have joined the cgroup yet. */
    if (cell->leader)
        child_kill(cell->leader);
    if (cell->events >= 0 ? !cgroup_kill(cell->cgroup)
                          : cell->init.fd >= 0 && !init_kill(&cell->init))
        log_line("error: cannot kill the processes of %s: %s", cell->id, strerror(errno));
}

static void review_all(void *context)
{
    struct cells *cells = context;
    for (struct cell *cell = cells->first, *next; cell; cell = next) {
        next = cell->next;
        if (cell->dying)
            send_kill(cell);
        review(cell);
    }
    if (cells_are_dying(cells))
        timer_start(cells->loop, &cells->retry, KILL_AGAIN_AFTER);
}

void cell_release(struct cell *cell)
{
    cell->leader_ended = NULL;
    timer_start(cell->cells->loop, &cell->cells->retry, 0);
}

int64_t cell_kill(struct cell *cell)
{
    if (cell->dying)
        return 0;
    const int64_t count = cell->events >= 0 ? cgroup_count(cell->cgroup) : init_count(&cell->init);
    cell->dying = true;
    send_kill(cell);
    timer_start(cell->cells->loop, &cell->cells->retry, 0);
    return count;
}

static bool prepare(struct cell *cell, const struct cell_launch *launch, struct error *err)
{
    if (launch->has_init) {
        cell->info = memfd_create("info", MFD_CLOEXEC);
        if (cell->info < 0)
            return fail(err, ERROR_FAILED, "cannot make a file in memory: %s", strerror(errno));
    }
    if (!launch->parent_cgroup)
        return true;
    cell->cgroup = path_join(launch->parent_cgroup, cell->id);
    if (!record_write(cell, err))
        return false;
    if (mkdir(cell->cgroup, 0755) == 0)
        cell->events = cgroup_open_events(cell->cgroup);
    return cell->events >= 0 ||
           fail(err, ERROR_FAILED, "cannot make the cgroup %s: %s", cell->cgroup, strerror(errno));
}

static bool start_leader(struct cell *cell, const struct cell_launch *launch, struct error *err)
{
    AUTO_STRLIST struct strlist cgroups = {0};
    if (cell->cgroup)
        strlist_add(&cgroups, cell->cgroup);
    for (size_t i = 0; launch->other_cgroups && i < launch->other_cgroups->count; i++)
        strlist_add(&cgroups, launch->other_cgroups->items[i]);
    const struct child child = {launch->argv, launch->input, launch->output, launch->errors,
                                cell->info,   launch->enter, launch->more,   &cgroups};
    const pid_t pid = child_start(&child, err);
    if (pid < 0)
        return false;
    cell->leader_fd = pidfd_open(pid, 0);
    if (cell->leader_fd < 0) {
        error_set(err, ERROR_FAILED, "cannot watch a process: %s", strerror(errno));
        child_kill(pid);
        waitpid(pid, NULL, 0);
        return false;
    }
    cell->leader = pid;
    loop_watch(cell->cells->loop, cell->leader_fd, POLLIN, on_leader_end, cell);
    return true;
}

struct cell *cell_start(struct cells *cells, const struct cell_launch *launch, struct error *err)
{
    struct cell *cell = add_cell(cells, launch->id);
    if (prepare(cell, launch, err) && start_leader(cell, launch, err))
        return cell;
    cell_kill(cell);
    return NULL;
}

bool cell_secure(struct cell *cell, struct error *err)
{
    if (cell->info < 0)
        return true;
    if (!cell->leader || !init_find(&cell->init, cell->info, cell->leader))
        return fail(err, ERROR_FAILED, "the sandbox ended as it began");
    fd_close(&cell->info);
    return record_write(cell, err);
}

bool cell_assign(struct cell *cell, const char *device, struct error *err)
{
    string_set(&cell->device, device);
    return record_write(cell, err);
}

bool cells_open(struct cells *cells, const char *agent_folder, struct error *err)
{
    cells->folder = path_join(agent_folder, AGENT_CELLS_FOLDER);
    cells->retry = (struct timer){.fire = review_all, .context = cells};
    cells->boot = record_boot(err);
    if (!cells->boot || !folder_create(cells->folder, err))
        return false;
    DIR *records = opendir(cells->folder);
    if (!records)
        return fail(err, ERROR_FAILED, "cannot read %s: %s", cells->folder, strerror(errno));
    bool read = true;
    for (const struct dirent *entry; read && (entry = readdir(records));)
        read = !id_is_plain(entry->d_name) || record_read(add_cell(cells, entry->d_name), err);
    closedir(records);
    if (!read)
        return false;

    /* No cut could name a cell whose login was never known. */
    for (struct cell *cell = cells->first; cell; cell = cell->next)
        if (!cell->device)
            cell_kill(cell);
    timer_start(cells->loop, &cells->retry, 0);
    return true;
}

void cells_close(struct cells *cells)
{
    timer_stop(&cells->retry);
    for (struct cell *cell = cells->first, *next; cell; cell = next) {
        next = cell->next;
        free_cell(cell);
    }
    string_release(&cells->folder);
    string_release(&cells->boot);
}

struct cell *cells_find(const struct cells *cells, const char *id)
{
    struct cell *cell = cells->first;
    while (cell && !text_equal(cell->id, id))
        cell = cell->next;
    return cell;
}

bool cells_are_dying(const struct cells *cells)
{
    const struct cell *cell = cells->first;
    while (cell && !cell->dying)
        cell = cell->next;
    return cell != NULL;
}

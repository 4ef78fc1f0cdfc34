#include "agent/sandbox/sandbox.h"

#include "agent/egress/proxy.h"
#include "agent/sandbox/entry.h"
#include "agent/sandbox/sshd.h"
#include "api/model/folder.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

static bool uses_cgroups(const struct agent_settings *settings)
{
    return geteuid() == 0 && text_equal(settings->cgroups, "on");
}

bool sandbox_open(struct sandbox *sandbox, struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    struct loop *loop = sandbox->cells.loop;
    void *context = sandbox->context;
    sandbox->lookup = (struct lookup){loop, sandbox->progressed, .context = context};
    sandbox->folders = (struct folders){loop, settings, sandbox->progressed, .context = context};
    sandbox->credentials =
        (struct claude_credentials){loop, sandbox->progressed, .context = context};
    sandbox->strays = (struct strays){loop, settings, sandbox->progressed, .context = context};
    sandbox->firewall = (struct firewall){loop, settings, .ephemeral = sandbox->ephemeral,
                                          .changed = sandbox->progressed, .context = context};
    life_open(&sandbox->life);
    return cells_open(&sandbox->cells, settings->folder, err);
}

void sandbox_fence(struct sandbox *sandbox, const char *vm)
{
    const struct agent_settings *settings = sandbox->settings;
    uid_t uid = 0;
    sandbox->firewall.vm = vm;
    if (geteuid() != 0 || agent_is_container(settings) || !account_recorded_uid(settings, &uid))
        return;
    strays_set_account(&sandbox->strays, uid);
    AUTO_ERROR struct error reported_at_the_start = {0};
    if (firewall_is_wanted(settings))
        firewall_keep(&sandbox->firewall, uid, door_recorded_port(settings->folder),
                      &reported_at_the_start);
    else
        firewall_lower(&sandbox->firewall);
}

static void drop_parts(struct sandbox *sandbox)
{
    sandbox->has_parts = false;
    sandbox_cancel_startup(sandbox);
    account_free(&sandbox->account);
    programs_free(&sandbox->programs);
}

static void forget(struct sandbox *sandbox)
{
    lookup_cancel(&sandbox->lookup);
    claude_credentials_forget(&sandbox->credentials);
    drop_parts(sandbox);
}

static enum progress gather_parts(struct sandbox *sandbox, const struct orders *orders,
                                  struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;

    /* A search that is under way may not know the cgroups that new sessions will be in. */
    if (offload_running(&sandbox->strays.search)) {
        sandbox->strays.awaited = true;
        return PROGRESS_WAITING;
    }
    if (!sandbox->limits.group && uses_cgroups(settings))
        limits_open(&sandbox->limits, orders->vm);
    string_set(&sandbox->strays.cgroup, sandbox->limits.group);
    const enum progress found =
        lookup_advance(&sandbox->lookup, settings, &sandbox->programs, &sandbox->account, err);
    if (found != PROGRESS_DONE)
        return found;
    strays_set_account(&sandbox->strays, sandbox->account.uid);
    if (!account_prepare(&sandbox->account, settings, err))
        return PROGRESS_FAILED;
    if (agent_is_container(settings))
        sandbox->door_port = CONTAINER_DOOR_PORT;
    else if (sandbox->door < 0)
        sandbox->door = door_open_here(settings->folder, &sandbox->door_port, err);
    sandbox->has_parts = agent_is_container(settings) || sandbox->door >= 0;
    return sandbox->has_parts ? PROGRESS_DONE : PROGRESS_FAILED;
}

static enum progress keep_fenced(struct sandbox *sandbox, struct error *err)
{
    if (!firewall_is_wanted(sandbox->settings))
        return PROGRESS_DONE;
    const enum progress progress =
        firewall_keep(&sandbox->firewall, sandbox->account.uid, sandbox->door_port, err);
    sandbox->fenced = progress == PROGRESS_DONE;
    return progress;
}

static bool open_outlet(struct sandbox *sandbox, const struct orders *orders, struct error *err)
{
    if (!outlet_start(&sandbox->outlet, err) ||
        !outlet_set_rules(&sandbox->outlet, orders->egress, err) ||
        !outlet_set_lease(&sandbox->outlet, &sandbox->outlet.lease, err))
        return false;

    /* A program may have taken the port while no agent ran. That harms only its own container. */
    for (struct cell *cell = sandbox->cells.first; cell; cell = cell->next) {
        AUTO_ERROR struct error taken = {0};
        if (!sandbox_attend(sandbox, cell, &taken))
            log_error(&taken);
    }
    return sandbox->door < 0 || outlet_attend(&sandbox->outlet, sandbox->door, err);
}

static void start_meter(struct sandbox *sandbox)
{
    const char *own = sandbox->settings->folder;
    AUTO_STRLIST struct strlist folders = {0};
    strlist_own(&folders, sandbox->account.borrows_home ? path_join(own, AGENT_HOME_FOLDER)
                                                        : xstrdup(sandbox->account.home));
    strlist_own(&folders, path_join(own, AGENT_TMP_FOLDER));
    meter_start(&sandbox->meter, &folders);
}

bool sandbox_has_old_folders(const struct sandbox *sandbox, const struct orders *orders)
{
    return sandbox->life.record && orders->folders &&
           !json_equal(json_object_get(sandbox->life.record, "folders"), orders->folders);
}

bool sandbox_loses_folder(const struct sandbox *sandbox, const struct orders *orders)
{
    return orders->folders &&
           folder_find_withdrawn(json_object_get(sandbox->life.record, "connected"),
                                 orders->folders);
}

void sandbox_kill_programs(struct sandbox *sandbox)
{
    for (struct cell *cell = sandbox->cells.first; cell; cell = cell->next)
        cell_kill(cell);
    forget(sandbox);
}

/* Mounts are fixed when a container is made, so it is made again once nothing runs in it. */
static bool change_folders(struct sandbox *sandbox, const struct orders *orders, struct error *err)
{
    if (!sandbox_is_idle(sandbox) ||
        (!sandbox_has_old_folders(sandbox, orders) && !sandbox_loses_folder(sandbox, orders)))
        return true;
    sandbox_kill_programs(sandbox);
    json_object_del(sandbox->life.record, "connected");
    return life_set(&sandbox->life, "folders", json_incref(orders->folders), err);
}

/* The rules come first: whatever else fails, programs that still run must keep to them. */
static enum progress advance(struct sandbox *sandbox, const struct orders *orders,
                             struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    if (!outlet_set_rules(&sandbox->outlet, orders->egress, err) ||
        !life_begin(&sandbox->life, orders, sandbox->cells.boot, err) ||
        !change_folders(sandbox, orders, err))
        return PROGRESS_FAILED;
    if (sandbox_loses_folder(sandbox, orders))
        return PROGRESS_WAITING;
    enum progress progress =
        sandbox->has_parts ? PROGRESS_DONE : gather_parts(sandbox, orders, err);
    if (progress != PROGRESS_DONE)
        return progress;
    limits_apply(&sandbox->limits, orders->limits, settings);
    progress = keep_fenced(sandbox, err);
    if (progress != PROGRESS_DONE)
        return progress;
    if (!sandbox->outlet.pid && !open_outlet(sandbox, orders, err))
        return PROGRESS_FAILED;
    if (!claude_credentials_refresh(&sandbox->credentials, settings->google_credentials))
        return PROGRESS_WAITING;
    if (!claude_configure(settings, orders->claude, sandbox->credentials.text, sandbox->door_port,
                          sandbox->notes, err) ||
        !sshd_configure(settings, &sandbox->account, &sandbox->programs, orders, sandbox->door_port,
                        err))
        return PROGRESS_FAILED;
    return sandbox_make_enterable(sandbox, err);
}

enum progress sandbox_prepare(struct sandbox *sandbox, const struct orders *orders,
                              struct error *err)
{
    json_decref(sandbox->notes);
    sandbox->notes = json_array();
    sandbox->stopped = false;
    const enum progress progress = advance(sandbox, orders, err);
    if (progress == PROGRESS_DONE) {
        start_meter(sandbox);
    } else if (progress == PROGRESS_FAILED && !sandbox->startup.sshd_runs) {
        drop_parts(sandbox); /* whoever mends it may install other ones */
    }
    return progress;
}

/* An earlier agent may have made the cells' cgroups. The caller frees the result. */
static char *find_parent_cgroup(const struct sandbox *sandbox)
{
    for (const struct cell *cell = sandbox->cells.first; cell; cell = cell->next)
        if (cell->cgroup)
            return xstrndup(cell->cgroup, (size_t)(strrchr(cell->cgroup, '/') - cell->cgroup));
    return sandbox->limits.group ? xstrdup(sandbox->limits.group) : NULL;
}

int64_t sandbox_kill_device(struct sandbox *sandbox, const char *device)
{
    int64_t count = 0;
    for (struct cell *cell = sandbox->cells.first; cell; cell = cell->next)
        if (cell->device && text_equal(cell->device, device))
            count += cell_kill(cell);
    AUTO_FREE char *cgroup = find_parent_cgroup(sandbox);
    strays_end(&sandbox->strays, cgroup);
    return count;
}

void sandbox_stop(struct sandbox *sandbox)
{
    sandbox_kill_programs(sandbox);
    outlet_stop(&sandbox->outlet);
    meter_stop(&sandbox->meter);
    AUTO_FREE char *cgroup = find_parent_cgroup(sandbox);
    if (sandbox->stopped)
        strays_patrol(&sandbox->strays, cgroup);
    else
        strays_end(&sandbox->strays, cgroup);
    sandbox->stopped = true;
}

bool sandbox_is_empty(const struct sandbox *sandbox)
{
    return !sandbox->cells.first && !sandbox->strays.awaited;
}

bool sandbox_is_idle(const struct sandbox *sandbox)
{
    const struct cell *cell = sandbox->cells.first;
    while (cell && sandbox_is_keeper(cell))
        cell = cell->next;
    return cell == NULL;
}

void sandbox_unfence(struct sandbox *sandbox)
{
    if (!firewall_is_wanted(sandbox->settings) || !sandbox_is_empty(sandbox))
        return;
    AUTO_ERROR struct error err = {0};
    firewall_lower(&sandbox->firewall);
    if (!firewall_wait(&sandbox->firewall, &err))
        log_error(&err);
}

void sandbox_close(struct sandbox *sandbox, const char *vm)
{
    forget(sandbox);
    firewall_close(&sandbox->firewall);
    strays_close(&sandbox->strays);
    outlet_stop(&sandbox->outlet);
    meter_stop(&sandbox->meter);
    door_shut(&sandbox->door);
    cells_close(&sandbox->cells);
    life_close(&sandbox->life);
    json_release(&sandbox->notes);

    /* An earlier agent may have made them. */
    if (vm && !sandbox->limits.group && uses_cgroups(sandbox->settings))
        limits_open(&sandbox->limits, vm);
    limits_close(&sandbox->limits);
}

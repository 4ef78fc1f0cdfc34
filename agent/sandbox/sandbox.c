#include "agent/sandbox/sandbox.h"

#include "agent/outlet/door.h"
#include "agent/sandbox/claude.h"
#include "agent/sandbox/entry.h"
#include "agent/sandbox/firewall.h"
#include "agent/sandbox/sshd.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <unistd.h>

static bool uses_cgroups(const struct agent_settings *settings)
{
    return geteuid() == 0 && text_equal(settings->cgroups, "on");
}

static bool uses_firewall(const struct agent_settings *settings)
{
    return geteuid() == 0 && !agent_is_container(settings) && text_equal(settings->firewall, "on");
}

bool sandbox_open(struct sandbox *sandbox, struct error *err)
{
    life_open(&sandbox->life);
    return cells_open(&sandbox->cells, sandbox->settings->folder, err);
}

static void forget(struct sandbox *sandbox)
{
    sandbox->started = false;
    account_free(&sandbox->account);
    programs_free(&sandbox->programs);
}

static bool gather_parts(struct sandbox *sandbox, const struct orders *orders, struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    forget(sandbox);
    if (!sandbox->limits.group && uses_cgroups(settings))
        limits_open(&sandbox->limits, orders->vm);
    if (!programs_find(&sandbox->programs, settings, err) ||
        !account_find(&sandbox->account, settings, err) ||
        !account_prepare(&sandbox->account, settings, err))
        return false;
    if (agent_is_container(settings))
        sandbox->door_port = CONTAINER_DOOR_PORT;
    else if (sandbox->door < 0)
        sandbox->door = door_open_here(settings->folder, &sandbox->door_port, err);
    return agent_is_container(settings) || sandbox->door >= 0;
}

static bool keep_fenced(struct sandbox *sandbox, const char *vm, struct error *err)
{
    if (!uses_firewall(sandbox->settings))
        return true;
    sandbox->fenced = (sandbox->fenced && firewall_stands(vm)) ||
                      firewall_raise(vm, sandbox->account.uid, sandbox->door_port,
                                     agent_lends_attached_account(sandbox->settings), err);
    return sandbox->fenced;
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

/* Mounts are fixed when a container is made, and making it again would end all work in it. */
static bool change_folders(struct sandbox *sandbox, const struct orders *orders, struct error *err)
{
    if (!sandbox_has_old_folders(sandbox, orders) || !sandbox_is_idle(sandbox))
        return true;
    for (struct cell *keeper = sandbox->cells.first; keeper; keeper = keeper->next)
        cell_kill(keeper);
    sandbox->started = false;
    return life_set(&sandbox->life, "folders", json_incref(orders->folders), err);
}

/* The rules come first: whatever else fails, programs that still run must keep to them. */
bool sandbox_prepare(struct sandbox *sandbox, const struct orders *orders, struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    json_decref(sandbox->notes);
    sandbox->notes = json_array();
    if (!outlet_set_rules(&sandbox->outlet, orders->egress, err) ||
        !life_begin(&sandbox->life, orders, sandbox->cells.boot, err) ||
        !change_folders(sandbox, orders, err) ||
        (!sandbox->started && !gather_parts(sandbox, orders, err)))
        return false;
    limits_apply(&sandbox->limits, orders->limits);
    if (!keep_fenced(sandbox, orders->vm, err) ||
        (!sandbox->outlet.pid && !open_outlet(sandbox, orders, err)) ||
        !claude_configure(settings, orders->claude, sandbox->door_port, sandbox->notes, err) ||
        !sshd_configure(settings, &sandbox->account, &sandbox->programs, orders, sandbox->door_port,
                        err))
        return false;
    sandbox->started = sandbox->started || sandbox_try_sshd(sandbox, err);
    if (sandbox->started)
        start_meter(sandbox);
    return sandbox->started;
}

int64_t sandbox_kill_device(struct sandbox *sandbox, const char *device)
{
    int64_t count = 0;
    for (struct cell *cell = sandbox->cells.first; cell; cell = cell->next)
        if (cell->device && text_equal(cell->device, device))
            count += cell_kill(cell);
    return count;
}

void sandbox_stop(struct sandbox *sandbox)
{
    for (struct cell *cell = sandbox->cells.first; cell; cell = cell->next)
        cell_kill(cell);
    outlet_stop(&sandbox->outlet);
    meter_stop(&sandbox->meter);
    forget(sandbox);
}

bool sandbox_is_idle(const struct sandbox *sandbox)
{
    const struct cell *cell = sandbox->cells.first;
    while (cell && sandbox_is_keeper(cell))
        cell = cell->next;
    return cell == NULL;
}

void sandbox_close(struct sandbox *sandbox, const char *vm)
{
    if (vm && sandbox->cells.folder && !sandbox->cells.first && uses_firewall(sandbox->settings))
        firewall_lower(vm);
    outlet_stop(&sandbox->outlet);
    meter_stop(&sandbox->meter);
    door_shut(&sandbox->door);
    cells_close(&sandbox->cells);
    life_close(&sandbox->life);
    forget(sandbox);
    json_release(&sandbox->notes);

    /* An earlier agent may have made them. */
    if (vm && !sandbox->limits.group && uses_cgroups(sandbox->settings))
        limits_open(&sandbox->limits, vm);
    limits_close(&sandbox->limits);
}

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
    struct loop *loop = sandbox->groups.loop;
    void *context = sandbox->context;
    sandbox->lookup = (struct lookup){loop, sandbox->progressed, .context = context};
    sandbox->folders = (struct folders){loop, settings, sandbox->progressed, .context = context};
    sandbox->credentials =
        (struct claude_credentials){loop, sandbox->progressed, .context = context};
    sandbox->sweeper = (struct sweeper){loop, settings, sandbox->progressed, .context = context};
    sandbox->firewall = (struct firewall){loop, settings, .ephemeral = sandbox->ephemeral,
                                          .changed = sandbox->progressed, .context = context};
    lifecycle_open(&sandbox->lifecycle);
    return groups_open(&sandbox->groups, settings->folder, err);
}

void sandbox_fence(struct sandbox *sandbox, const char *vm)
{
    const struct agent_settings *settings = sandbox->settings;
    uid_t uid = 0;
    sandbox->firewall.vm = vm;
    if (geteuid() != 0 || agent_is_container(settings) || !account_recorded_uid(settings, &uid))
        return;
    sweeper_set_account(&sandbox->sweeper, uid);
    AUTO_ERROR struct error reported_at_the_start = {0};
    if (firewall_is_wanted(settings))
        firewall_keep(&sandbox->firewall, uid, proxy_recorded_port(settings->folder),
                      &reported_at_the_start);
    else
        firewall_lower(&sandbox->firewall);
}

static void undo_set_up(struct sandbox *sandbox)
{
    sandbox->is_set_up = false;
    sandbox_cancel_startup(sandbox);
    account_free(&sandbox->account);
    programs_free(&sandbox->programs);
}

static void forget(struct sandbox *sandbox)
{
    lookup_cancel(&sandbox->lookup);
    claude_credentials_forget(&sandbox->credentials);
    undo_set_up(sandbox);
}

static enum progress gather_parts(struct sandbox *sandbox, const struct desired_state *desired,
                                  struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;

    /* A search that is under way may not know the cgroups that new sessions will be in. */
    if (offload_running(&sandbox->sweeper.search)) {
        sandbox->sweeper.awaited = true;
        return PROGRESS_WAITING;
    }
    if (!sandbox->limits.cgroup && uses_cgroups(settings))
        limits_open(&sandbox->limits, desired->vm);
    string_set(&sandbox->sweeper.cgroup, sandbox->limits.cgroup);
    const enum progress found =
        lookup_advance(&sandbox->lookup, settings, &sandbox->programs, &sandbox->account, err);
    if (found != PROGRESS_DONE)
        return found;
    sweeper_set_account(&sandbox->sweeper, sandbox->account.uid);
    if (!account_prepare(&sandbox->account, settings, err))
        return PROGRESS_FAILED;
    if (agent_is_container(settings))
        sandbox->proxy_port = CONTAINER_PROXY_PORT;
    else if (sandbox->proxy_socket < 0)
        sandbox->proxy_socket = proxy_listen_on_host(settings->folder, &sandbox->proxy_port, err);
    sandbox->is_set_up = agent_is_container(settings) || sandbox->proxy_socket >= 0;
    return sandbox->is_set_up ? PROGRESS_DONE : PROGRESS_FAILED;
}

static enum progress keep_fenced(struct sandbox *sandbox, struct error *err)
{
    if (!firewall_is_wanted(sandbox->settings))
        return PROGRESS_DONE;
    const enum progress progress =
        firewall_keep(&sandbox->firewall, sandbox->account.uid, sandbox->proxy_port, err);
    sandbox->fenced = progress == PROGRESS_DONE;
    return progress;
}

static bool start_proxy(struct sandbox *sandbox, const struct desired_state *desired,
                        struct error *err)
{
    if (!proxy_start(&sandbox->proxy, err) ||
        !proxy_set_rules(&sandbox->proxy, desired->egress, err) ||
        !proxy_set_lease(&sandbox->proxy, &sandbox->proxy.lease, err))
        return false;

    /* A program may have taken the port while no agent ran. That harms only its own container. */
    for (struct process_group *group = sandbox->groups.first; group; group = group->next) {
        AUTO_ERROR struct error taken = {0};
        if (!sandbox_attend(sandbox, group, &taken))
            log_error(&taken);
    }
    return sandbox->proxy_socket < 0 ||
           proxy_add_socket(&sandbox->proxy, sandbox->proxy_socket, err);
}

static void start_meter(struct sandbox *sandbox)
{
    const char *own = sandbox->settings->folder;
    AUTO_STRLIST struct strlist folders = {0};
    strlist_own(&folders, sandbox->account.has_agent_home ? path_join(own, AGENT_HOME_FOLDER)
                                                          : xstrdup(sandbox->account.home));
    strlist_own(&folders, path_join(own, AGENT_TMP_FOLDER));
    meter_start(&sandbox->meter, &folders);
}

bool sandbox_has_old_folders(const struct sandbox *sandbox, const struct desired_state *desired)
{
    return sandbox->lifecycle.record && desired->folders &&
           !json_equal(json_object_get(sandbox->lifecycle.record, "folders"), desired->folders);
}

bool sandbox_loses_folder(const struct sandbox *sandbox, const struct desired_state *desired)
{
    return desired->folders &&
           folder_find_withdrawn(json_object_get(sandbox->lifecycle.record, "connected"),
                                 desired->folders);
}

void sandbox_kill_programs(struct sandbox *sandbox)
{
    for (struct process_group *group = sandbox->groups.first; group; group = group->next)
        group_kill(group);
    forget(sandbox);
}

/* Mounts are fixed when a container is made, so it is made again once nothing runs in it. */
static bool change_folders(struct sandbox *sandbox, const struct desired_state *desired,
                           struct error *err)
{
    if (!sandbox_is_idle(sandbox) ||
        (!sandbox_has_old_folders(sandbox, desired) && !sandbox_loses_folder(sandbox, desired)))
        return true;
    sandbox_kill_programs(sandbox);
    json_object_del(sandbox->lifecycle.record, "connected");
    return lifecycle_set(&sandbox->lifecycle, "folders", json_incref(desired->folders), err);
}

/* The rules come first: whatever else fails, programs that still run must keep to them. */
static enum progress advance(struct sandbox *sandbox, const struct desired_state *desired,
                             struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    if (!proxy_set_rules(&sandbox->proxy, desired->egress, err) ||
        !lifecycle_begin(&sandbox->lifecycle, desired, sandbox->groups.boot, err) ||
        !change_folders(sandbox, desired, err))
        return PROGRESS_FAILED;
    if (sandbox_loses_folder(sandbox, desired))
        return PROGRESS_WAITING;
    enum progress progress =
        sandbox->is_set_up ? PROGRESS_DONE : gather_parts(sandbox, desired, err);
    if (progress != PROGRESS_DONE)
        return progress;
    limits_apply(&sandbox->limits, desired->limits, settings);
    progress = keep_fenced(sandbox, err);
    if (progress != PROGRESS_DONE)
        return progress;
    if (!sandbox->proxy.pid && !start_proxy(sandbox, desired, err))
        return PROGRESS_FAILED;
    if (!claude_credentials_refresh(&sandbox->credentials, settings->google_credentials))
        return PROGRESS_WAITING;
    if (!claude_configure(settings, desired->claude, sandbox->credentials.text, sandbox->proxy_port,
                          sandbox->notes, err) ||
        !sshd_configure(settings, &sandbox->account, &sandbox->programs, desired,
                        sandbox->proxy_port, err))
        return PROGRESS_FAILED;
    return sandbox_make_enterable(sandbox, err);
}

enum progress sandbox_prepare(struct sandbox *sandbox, const struct desired_state *desired,
                              struct error *err)
{
    json_decref(sandbox->notes);
    sandbox->notes = json_array();
    sandbox->stopped = false;
    const enum progress progress = advance(sandbox, desired, err);
    if (progress == PROGRESS_DONE) {
        start_meter(sandbox);
    } else if (progress == PROGRESS_FAILED && !sandbox->startup.sshd_runs) {
        undo_set_up(sandbox); /* whoever mends it may install other ones */
    }
    return progress;
}

/* An earlier agent may have made the process groups' cgroups. The caller frees the result. */
static char *find_parent_cgroup(const struct sandbox *sandbox)
{
    for (const struct process_group *group = sandbox->groups.first; group; group = group->next)
        if (group->cgroup)
            return xstrndup(group->cgroup, (size_t)(strrchr(group->cgroup, '/') - group->cgroup));
    return sandbox->limits.cgroup ? xstrdup(sandbox->limits.cgroup) : NULL;
}

int64_t sandbox_kill_device(struct sandbox *sandbox, const char *device)
{
    int64_t count = 0;
    for (struct process_group *group = sandbox->groups.first; group; group = group->next)
        if (group->device && text_equal(group->device, device))
            count += group_kill(group);
    AUTO_FREE char *cgroup = find_parent_cgroup(sandbox);
    sweeper_run(&sandbox->sweeper, cgroup);
    return count;
}

void sandbox_stop(struct sandbox *sandbox)
{
    sandbox_kill_programs(sandbox);
    proxy_stop(&sandbox->proxy);
    meter_stop(&sandbox->meter);
    AUTO_FREE char *cgroup = find_parent_cgroup(sandbox);
    if (sandbox->stopped)
        sweeper_recheck(&sandbox->sweeper, cgroup);
    else
        sweeper_run(&sandbox->sweeper, cgroup);
    sandbox->stopped = true;
}

bool sandbox_is_empty(const struct sandbox *sandbox)
{
    return !sandbox->groups.first && !sandbox->sweeper.awaited;
}

bool sandbox_is_idle(const struct sandbox *sandbox)
{
    const struct process_group *group = sandbox->groups.first;
    while (group && group_is_infra(group))
        group = group->next;
    return group == NULL;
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
    sweeper_close(&sandbox->sweeper);
    proxy_stop(&sandbox->proxy);
    meter_stop(&sandbox->meter);
    fd_shut_down(&sandbox->proxy_socket);
    groups_close(&sandbox->groups);
    lifecycle_close(&sandbox->lifecycle);
    json_release(&sandbox->notes);

    /* An earlier agent may have made them. */
    if (vm && !sandbox->limits.cgroup && uses_cgroups(sandbox->settings))
        limits_open(&sandbox->limits, vm);
    limits_close(&sandbox->limits);
}

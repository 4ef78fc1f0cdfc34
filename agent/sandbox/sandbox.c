#include "agent/sandbox/sandbox.h"

#include "agent/inside.h"
#include "agent/sandbox/sshd.h"
#include "api/model/folder.h"
#include "base/file.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define SSHD INSIDE_BIN "/sshd", "-f", INSIDE_ETC "/" SSHD_CONFIG_FILE

void entry_free(struct entry *entry)
{
    strlist_free(&entry->argv);
}

static bool uses_cgroups(const struct agent_settings *settings)
{
    return geteuid() == 0 && text_equal(settings->cgroups, "on");
}

bool sandbox_open(struct sandbox *sandbox, struct error *err)
{
    struct loop *loop = sandbox->groups.loop;
    void *context = sandbox->context;
    sandbox->lookup = (struct lookup){loop, sandbox->progressed, .context = context};
    sandbox->credentials =
        (struct claude_credentials){loop, sandbox->progressed, .context = context};
    sandbox->kind = kind_of(sandbox->settings);
    sandbox->kind->open(sandbox);
    lifecycle_open(&sandbox->lifecycle);
    return groups_open(&sandbox->groups, sandbox->settings->folder, err);
}

void sandbox_restore(struct sandbox *sandbox, const char *vm)
{
    if (sandbox->kind->restore)
        sandbox->kind->restore(sandbox, vm);
}

static void undo_preparation(struct sandbox *sandbox)
{
    if (sandbox->kind->cancel_start)
        sandbox->kind->cancel_start(sandbox);
    subprocess_cancel(&sandbox->sshd_test);
    error_clear(&sandbox->start_failure);
    sandbox->is_prepared = sandbox->sshd_works = false;
    account_free(&sandbox->account);
    programs_free(&sandbox->programs);
}

static void reset(struct sandbox *sandbox)
{
    lookup_cancel(&sandbox->lookup);
    claude_credentials_forget(&sandbox->credentials);
    undo_preparation(sandbox);
}

enum progress sandbox_look_up(struct sandbox *sandbox, const char *vm, struct error *err)
{
    if (!sandbox->limits.cgroup && uses_cgroups(sandbox->settings))
        limits_open(&sandbox->limits, vm);
    return lookup_advance(&sandbox->lookup, sandbox->settings, &sandbox->programs,
                          &sandbox->account, err);
}

void sandbox_measure_groups(struct sandbox *sandbox)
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
    reset(sandbox);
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

static bool start_proxy(struct sandbox *sandbox, const struct desired_state *desired,
                        struct error *err)
{
    return egress_proxy_start(&sandbox->proxy, err) &&
           egress_proxy_set_rules(&sandbox->proxy, desired->egress, err) &&
           egress_proxy_set_lease(&sandbox->proxy, &sandbox->proxy.lease, err) &&
           sandbox->kind->connect_proxy(sandbox, err);
}

static void on_sshd_tested(void *context, const struct error *failure)
{
    struct sandbox *sandbox = context;
    if (failure)
        error_copy(&sandbox->start_failure, failure);
    sandbox->sshd_works = !failure;
    sandbox->progressed(sandbox->context);
}

/* Finds out now, and not at the first login, whether sshd can run in the sandbox. */
static bool test_sshd(struct sandbox *sandbox, struct error *err)
{
    AUTO_ENTRY struct entry entry = {.enter = -1};
    if (!sandbox->kind->enter(sandbox, &entry, err))
        return false;
    ADD_WORDS(&entry.argv, SSHD, "-t");
    sandbox->sshd_test =
        (struct subprocess){sandbox->groups.loop, on_sshd_tested, .context = sandbox};
    return subprocess_start(&sandbox->sshd_test, entry.enter >= 0 ? "sshd" : "sshd under bwrap",
                            &entry.argv, entry.enter, &entry.folders, err);
}

static enum progress start(struct sandbox *sandbox, struct error *err)
{
    if (sandbox->sshd_test.pid)
        return PROGRESS_WAITING;
    if (sandbox->start_failure.code != ERROR_NONE) {
        error_copy(err, &sandbox->start_failure);
        return PROGRESS_FAILED;
    }
    const enum progress progress =
        sandbox->kind->start ? sandbox->kind->start(sandbox, err) : PROGRESS_DONE;
    if (progress != PROGRESS_DONE || sandbox->sshd_works)
        return progress;
    return test_sshd(sandbox, err) ? PROGRESS_WAITING : PROGRESS_FAILED;
}

static void add_advice(const struct sandbox *sandbox, struct error *err)
{
    if (err->next)
        return;
    if (!strstr(err->cause, "bwrap:"))
        error_set_next(err, "Check that %s runs on this machine.", sandbox->programs.sshd);
    else if (geteuid() == 0)
        error_set_next(err,
                       "The agent must be able to make namespaces and mounts (CAP_SYS_ADMIN).");
    else
        error_set_next(err, "Allow unprivileged user namespaces, or run the agent as root.");
}

/* The egress rules come first: whatever else fails, programs that still run must keep to them. */
static enum progress advance(struct sandbox *sandbox, const struct desired_state *desired,
                             struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    const struct kind *kind = sandbox->kind;
    if (!egress_proxy_set_rules(&sandbox->proxy, desired->egress, err) ||
        !lifecycle_begin(&sandbox->lifecycle, desired, sandbox->groups.boot, err) ||
        !change_folders(sandbox, desired, err))
        return PROGRESS_FAILED;
    if (sandbox_loses_folder(sandbox, desired))
        return PROGRESS_WAITING;
    enum progress progress =
        sandbox->is_prepared ? PROGRESS_DONE : kind->prepare(sandbox, desired->vm, err);
    if (progress != PROGRESS_DONE)
        return progress;
    sandbox->is_prepared = true;
    limits_apply(&sandbox->limits, desired->limits, settings);
    progress = kind->restrict_network ? kind->restrict_network(sandbox, err) : PROGRESS_DONE;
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
    progress = start(sandbox, err);
    if (progress == PROGRESS_FAILED) {
        sandbox->sshd_works = false;
        add_advice(sandbox, err);
    }
    return progress;
}

enum progress sandbox_prepare(struct sandbox *sandbox, const struct desired_state *desired,
                              struct error *err)
{
    json_decref(sandbox->notes);
    sandbox->notes = json_array();
    sandbox->stopped = false;
    const enum progress progress = advance(sandbox, desired, err);
    if (progress == PROGRESS_DONE) {
        sandbox->kind->measure(sandbox);
    } else if (progress == PROGRESS_FAILED && !sandbox->sshd_works) {
        undo_preparation(sandbox); /* a repair may change the account or the programs */
    }
    return progress;
}

bool sandbox_needs_restart(const struct sandbox *sandbox)
{
    return sandbox->kind->needs_restart && sandbox->kind->needs_restart(sandbox);
}

struct process_group *sandbox_start_sshd(struct sandbox *sandbox, const char *session, int talk,
                                         int log, struct error *err)
{
    AUTO_ENTRY struct entry entry = {.enter = -1};
    if (!sandbox->kind->enter(sandbox, &entry, err))
        return NULL;
    const struct group_launch launch = {session,
                                        &entry.argv,
                                        talk,
                                        talk,
                                        log,
                                        entry.enter,
                                        sandbox->limits.cgroup,
                                        .has_init = !sandbox->limits.cgroup,
                                        &entry.folders,
                                        &sandbox->limits.legacy};
    if (launch.has_init)
        ADD_WORDS(&entry.argv, "--info-fd", CHILD_EXTRA_FD);
    ADD_WORDS(&entry.argv, SSHD, "-i", "-e");
    return group_start(&sandbox->groups, &launch, err);
}

bool sandbox_register(struct sandbox *sandbox, struct process_group *group, struct error *err)
{
    return group_record_init(group, err) &&
           (!sandbox->kind->attach || sandbox->kind->attach(sandbox, group, err));
}

void sandbox_set_lease(struct sandbox *sandbox, const struct lease *lease)
{
    if (sandbox->kind->set_lease)
        sandbox->kind->set_lease(sandbox, lease);
}

int64_t sandbox_kill_device(struct sandbox *sandbox, const char *device)
{
    int64_t count = 0;
    for (struct process_group *group = sandbox->groups.first; group; group = group->next)
        if (group->device && text_equal(group->device, device))
            count += group_kill(group);
    if (sandbox->kind->end_device_work)
        sandbox->kind->end_device_work(sandbox, device);
    return count;
}

void sandbox_stop(struct sandbox *sandbox)
{
    sandbox_kill_programs(sandbox);
    egress_proxy_stop(&sandbox->proxy);
    meter_stop(&sandbox->meter);
    if (sandbox->kind->stop)
        sandbox->kind->stop(sandbox);
    sandbox->stopped = true;
}

bool sandbox_is_ending_work(const struct sandbox *sandbox)
{
    return sandbox->kind->is_ending_work && sandbox->kind->is_ending_work(sandbox);
}

bool sandbox_is_empty(const struct sandbox *sandbox)
{
    return !sandbox->groups.first && !sandbox_is_ending_work(sandbox);
}

bool sandbox_is_idle(const struct sandbox *sandbox)
{
    const struct process_group *group = sandbox->groups.first;
    while (group && group_is_infra(group))
        group = group->next;
    return group == NULL;
}

void sandbox_decommission(struct sandbox *sandbox)
{
    if (sandbox->kind->decommission && sandbox_is_empty(sandbox))
        sandbox->kind->decommission(sandbox);
}

void sandbox_close(struct sandbox *sandbox, const char *vm)
{
    if (!sandbox->kind)
        return;
    reset(sandbox);
    egress_proxy_stop(&sandbox->proxy);
    meter_stop(&sandbox->meter);
    sandbox->kind->close(sandbox);
    groups_close(&sandbox->groups);
    lifecycle_close(&sandbox->lifecycle);
    json_release(&sandbox->notes);

    /* An earlier agent may have left cgroups, which must be opened to be removed. */
    if (vm && !sandbox->limits.cgroup && uses_cgroups(sandbox->settings))
        limits_open(&sandbox->limits, vm);
    limits_close(&sandbox->limits);
}

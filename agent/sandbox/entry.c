#include "agent/sandbox/entry.h"

#include "agent/egress/proxy.h"
#include "agent/folders/folders.h"
#include "agent/inside.h"
#include "agent/kinds/isolation.h"
#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SSHD INSIDE_BIN "/sshd", "-f", INSIDE_ETC "/" SSHD_CONFIG_FILE

/* Stands for the device in the infra process's record. No device can have this id. */
#define INFRA_DEVICE "(keeper)"

/* The beginning of a command line that is to run inside, and what must go with it. */
struct entry {
    struct strlist argv;
    int enter;
    struct descriptors folders;
};

#define AUTO_ENTRY AUTO(entry_free)

static void entry_free(struct entry *entry)
{
    strlist_free(&entry->argv);
}

static bool is_shared(const struct sandbox *sandbox)
{
    return sandbox->limits.cgroup && agent_is_container(sandbox->settings);
}

bool group_is_infra(const struct process_group *group)
{
    return group->device && text_equal(group->device, INFRA_DEVICE);
}

/* The pidfd by which to enter the shared container, or -1. */
static int find_entrance(const struct sandbox *sandbox)
{
    for (const struct process_group *group = sandbox->groups.first; group; group = group->next)
        if (group_is_infra(group) && !group->dying && init_is_alive(&group->init))
            return group->init.fd;
    return -1;
}

bool sandbox_lacks_infra(const struct sandbox *sandbox)
{
    return is_shared(sandbox) && find_entrance(sandbox) < 0;
}

/* A folder that is refused to a new connection is still connected for the earlier ones. */
static void keep_earlier_folders(json_t *connected, const json_t *earlier)
{
    size_t i = 0;
    json_t *folder = NULL;
    json_array_foreach (earlier, i, folder)
        if (!*json_text(folder, "refused"))
            json_array_set(connected, i, folder);
}

static bool add_isolation(struct entry *entry, struct sandbox *sandbox, struct error *err)
{
    const struct agent_settings *settings = sandbox->settings;
    struct strlist *argv = &entry->argv;
    isolation_build(argv, settings, &sandbox->account, &sandbox->programs);
    if (!agent_is_container(settings)) {
        if (!sandbox->limits.cgroup)
            ADD_WORDS(argv, "--unshare-pid", "--proc", "/proc");
        return true;
    }
    json_t *connected = folders_connect(&sandbox->folders, argv, &entry->folders);
    if (!sandbox_is_idle(sandbox))
        keep_earlier_folders(connected, json_object_get(sandbox->lifecycle.record, "connected"));
    ADD_WORDS(argv, "--remount-ro", "/", "--unshare-pid");
    return lifecycle_set(&sandbox->lifecycle, "connected", connected, err);
}

bool sandbox_attend(struct sandbox *sandbox, struct process_group *group, struct error *err)
{
    if (!agent_is_container(sandbox->settings) || group->dying || !init_is_alive(&group->init))
        return true;
    if (group->proxy_socket < 0)
        group->proxy_socket = proxy_listen_in_container(&group->init, err);
    return group->proxy_socket >= 0 && proxy_add_socket(&sandbox->proxy, group->proxy_socket, err);
}

bool sandbox_secure(struct sandbox *sandbox, struct process_group *group, struct error *err)
{
    return group_record_init(group, err) && sandbox_attend(sandbox, group, err);
}

/* Returns the infra process's process group, if that has not gone. */
static struct process_group *stop_awaiting_infra(struct sandbox *sandbox)
{
    struct startup *startup = &sandbox->startup;
    struct process_group *group = groups_find(&sandbox->groups, startup->infra);
    string_release(&startup->infra);
    timer_stop(&startup->deadline);
    fd_drop(sandbox->groups.loop, &startup->ready);
    fd_close(&startup->errors);
    folders_close(&sandbox->folders);
    return group;
}

static void finish_infra(struct sandbox *sandbox)
{
    struct error *err = &sandbox->startup.failure;
    struct process_group *group = stop_awaiting_infra(sandbox);
    if (group && (err->code != ERROR_NONE || !sandbox_secure(sandbox, group, err)))
        group_kill(group);
    else if (!group && err->code == ERROR_NONE)
        error_set(err, ERROR_FAILED, "the container ended as it began");
    sandbox->startup.has_new_infra = err->code == ERROR_NONE;
    sandbox->progressed(sandbox->context);
}

/* Until the command speaks, the new namespaces still show the host, and must not be entered. */
static void on_infra_ready(void *context, int ready, UNUSED short events)
{
    struct sandbox *sandbox = context;
    if (read(ready, &(char){0}, 1) != 1)
        child_explain(sandbox->programs.bwrap, sandbox->startup.errors, &sandbox->startup.failure);
    finish_infra(sandbox);
}

static void on_infra_late(void *context)
{
    struct sandbox *sandbox = context;
    struct error *err = &sandbox->startup.failure;
    error_set(err, ERROR_FAILED, "%s did not make the container within %s", sandbox->programs.bwrap,
              clock_span_words(SUBPROCESS_TIMEOUT).text);
    error_set_next(err, "Look for a mount on this machine that does not answer.");
    finish_infra(sandbox);
}

static bool start_infra(struct sandbox *sandbox, struct error *err)
{
    AUTO_ENTRY struct entry entry = {0};
    if (!isolation_prepare(sandbox->settings, err) || !add_isolation(&entry, sandbox, err))
        return false;
    int ends[2] = {-1, -1};
    AUTO_FD int errors = memfd_create("errors", MFD_CLOEXEC);
    if (errors < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return fail(err, ERROR_FAILED, "cannot make a pipe: %s", strerror(errno));
    AUTO_FD int ready = ends[0];
    if (sandbox->ephemeral)
        ADD_WORDS(&entry.argv, "--die-with-parent");
    ADD_WORDS(&entry.argv, "--info-fd", CHILD_EXTRA_FD, "/bin/sh", "-c",
              "echo && exec sleep infinity");

    AUTO_FREE char *random = secret_random(12);
    AUTO_FREE char *id = xasprintf("keeper_%s", random);
    const struct group_launch launch = {id,
                                        &entry.argv,
                                        errors,
                                        ends[1],
                                        errors,
                                        .enter = -1,
                                        sandbox->limits.cgroup,
                                        .has_init = true,
                                        &entry.folders,
                                        &sandbox->limits.legacy};
    struct process_group *group = group_start(&sandbox->groups, &launch, err);
    close(ends[1]);
    if (!group)
        return false;

    /* Named at once, since a cut waits for every dying process group that has no device. */
    string_set(&group->device, INFRA_DEVICE);
    struct startup *startup = &sandbox->startup;
    startup->infra = string_take(&id);
    startup->ready = fd_take(&ready);
    startup->errors = fd_take(&errors);
    startup->deadline = (struct timer){.fire = on_infra_late, .context = sandbox};
    timer_start(sandbox->groups.loop, &startup->deadline, SUBPROCESS_TIMEOUT);
    loop_watch(sandbox->groups.loop, startup->ready, POLLIN, on_infra_ready, sandbox);
    return true;
}

static bool lead_inside(struct sandbox *sandbox, struct entry *entry, struct error *err)
{
    entry->enter = -1;
    if (!isolation_prepare(sandbox->settings, err))
        return false;
    if (!is_shared(sandbox))
        return add_isolation(entry, sandbox, err);
    entry->enter = find_entrance(sandbox);
    return entry->enter >= 0 || fail(err, ERROR_FAILED, "the container has ended");
}

static void on_sshd_tried(void *context, const struct error *failure)
{
    struct sandbox *sandbox = context;
    if (failure)
        error_copy(&sandbox->startup.failure, failure);
    sandbox->startup.sshd_runs = !failure;
    sandbox->progressed(sandbox->context);
}

static bool try_sshd(struct sandbox *sandbox, struct error *err)
{
    AUTO_ENTRY struct entry entry = {0};
    struct subprocess *trial = &sandbox->startup.trial;
    if (!lead_inside(sandbox, &entry, err))
        return false;
    ADD_WORDS(&entry.argv, SSHD, "-t");
    *trial = (struct subprocess){sandbox->groups.loop, on_sshd_tried, .context = sandbox};
    return subprocess_start(trial, is_shared(sandbox) ? "sshd" : "sshd under bwrap", &entry.argv,
                            entry.enter, &entry.folders, err);
}

static bool add_advice(const struct sandbox *sandbox, struct error *err)
{
    if (err->next)
        return false;
    if (!strstr(err->cause, "bwrap:"))
        return advise(err, "Check that %s runs on this machine.", sandbox->programs.sshd);
    if (geteuid() == 0)
        return advise(err, "The agent must be able to make namespaces and mounts (CAP_SYS_ADMIN).");
    return advise(err, "Allow unprivileged user namespaces, or run the agent as root.");
}

enum progress sandbox_make_enterable(struct sandbox *sandbox, struct error *err)
{
    struct startup *startup = &sandbox->startup;
    if (startup->infra || startup->trial.pid)
        return PROGRESS_WAITING;

    /* A container that ends before sshd has run in it is a failure, and is not made again. */
    const bool needs_infra = sandbox_lacks_infra(sandbox) && !startup->has_new_infra;
    if (startup->failure.code != ERROR_NONE) {
        error_copy(err, &startup->failure);
    } else if ((needs_infra || !is_shared(sandbox)) &&
               !folders_open(&sandbox->folders,
                             json_object_get(sandbox->lifecycle.record, "folders"))) {
        return PROGRESS_WAITING;
    } else if (startup->sshd_runs && !sandbox_lacks_infra(sandbox)) {
        startup->has_new_infra = false;
        if (sandbox_is_idle(sandbox))
            folders_reopen(&sandbox->folders);
        return PROGRESS_DONE;
    } else if (needs_infra ? start_infra(sandbox, err) : try_sshd(sandbox, err)) {
        startup->sshd_runs = false;
        return PROGRESS_WAITING;
    }
    startup->sshd_runs = false;
    add_advice(sandbox, err);
    return PROGRESS_FAILED;
}

void sandbox_cancel_startup(struct sandbox *sandbox)
{
    struct startup *startup = &sandbox->startup;
    struct process_group *infra = startup->infra ? stop_awaiting_infra(sandbox) : NULL;
    if (infra)
        group_kill(infra);
    subprocess_cancel(&startup->trial);
    folders_close(&sandbox->folders);
    error_clear(&startup->failure);
    startup->has_new_infra = startup->sshd_runs = false;
}

struct process_group *sandbox_start_sshd(struct sandbox *sandbox, const char *session, int talk,
                                         int log, struct error *err)
{
    AUTO_ENTRY struct entry entry = {0};
    if (!lead_inside(sandbox, &entry, err))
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

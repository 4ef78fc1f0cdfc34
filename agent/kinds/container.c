/* The kind `container`: namespaces of its own, a read-only view of the host's programs, and a home
 * in the agent's folder.
 *
 * With cgroups, one container is shared. An idle infra process keeps its namespaces open, and each
 * connection enters them. Without cgroups, each connection gets new namespaces around the same
 * files. */
#include "agent/egress/serve.h"
#include "agent/folders/folders.h"
#include "agent/kinds/firewall.h"
#include "agent/kinds/isolation.h"
#include "agent/process/fd.h"
#include "base/crypto/secret.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CONTAINER_ACCOUNT "sandbox"
#define HOST_ETC "/.etc"

enum {
    PROXY_PORT = 3128
};

struct container {
    struct folders folders;
    bool is_new; /* the shared container has been made, but sshd has not yet run in it */

    /* These are set only while an infra process is starting. */
    char *infra_id;
    int ready, errors;
    struct timer deadline;
};

/* All that a container sees of the host, apart from /etc. It is read-only. */
static const char *const system_folders[] = {"/usr", "/opt",   "/bin",   "/sbin",
                                             "/lib", "/lib32", "/lib64", "/libx32"};

static bool check_settings(const struct agent_settings *settings, const char **blamed,
                           struct error *err)
{
    if (!text_equal(settings->attached_account, "on"))
        return true;
    *blamed = "attached_account kind";
    error_set(err, ERROR_FAILED, "attached_account does nothing for a container");
    return advise(err, "Use google_credentials.");
}

static bool find_account(struct account *account, const struct agent_settings *settings,
                         struct error *err)
{
    const bool root = geteuid() == 0;
    *account = (struct account){xstrdup(CONTAINER_ACCOUNT),
                                root ? (uid_t)settings->uid : geteuid(),
                                root ? (gid_t)settings->uid : getegid(),
                                xstrdup("/home/" CONTAINER_ACCOUNT),
                                xstrdup(account_default_shell()),
                                .has_agent_home = true};
    if (!root || (!getpwuid(account->uid) && !getgrgid(account->gid) &&
                  account->uid != SEPARATION_UID && account->uid != PROXY_UID))
        return true;
    error_set(err, ERROR_FAILED, "the container's id %u is taken on this machine", account->uid);
    return advise(err, "Set uid in %s/" AGENT_SETTINGS_FILE " to one that no user or group has.",
                  settings->folder);
}

static bool choose_account(struct agent_settings *settings, struct error *err)
{
    if (*settings->account) {
        error_set(err, ERROR_USAGE, "a container has an account of its own");
        return advise(err, "Leave out --account, or add --kind vm.");
    }

    /* The kernel keeps keyrings and some quotas by user id, whatever the namespace. */
    if (geteuid() == 0)
        settings->uid = agent_choose_uid(settings);
    string_set(&settings->account, CONTAINER_ACCOUNT);
    AUTO_ACCOUNT struct account account = {0};
    return find_account(&account, settings, err);
}

/* Other containers may share the machine. */
static json_t *default_limits(int64_t memory_mb, int64_t disk_mb)
{
    return json_pack("{sIsI}", "memory_mb", (json_int_t)(memory_mb / 2), "disk_mb",
                     (json_int_t)(disk_mb / 4));
}

static bool firewall_command(UNUSED const struct agent_settings *settings, bool remove,
                             UNUSED struct error *err)
{
    return firewall_print_absence(remove);
}

static void open_container(struct sandbox *sandbox)
{
    struct container *container = sandbox->kind_state = xcalloc(1, sizeof *container);
    container->folders = (struct folders){sandbox->groups.loop, sandbox->settings,
                                          sandbox->progressed, .context = sandbox->context};
}

static void close_container(struct sandbox *sandbox)
{
    free(sandbox->kind_state);
}

static enum progress prepare(struct sandbox *sandbox, const char *vm, struct error *err)
{
    const enum progress found = sandbox_look_up(sandbox, vm, err);
    if (found != PROGRESS_DONE)
        return found;
    const struct account *account = &sandbox->account;
    const char *users = "root:*:0:0::" NO_LOGIN "nobody:*:65534:65534::" NO_LOGIN;
    AUTO_FREE char *groups =
        xasprintf("%s:*:%u:\nroot:*:0:\nnogroup:*:65534:\n", account->name, account->gid);
    if (!account_prepare(account, sandbox->settings, users, groups, err) ||
        !account_give_folder(account, sandbox->settings, AGENT_TMP_FOLDER, err))
        return PROGRESS_FAILED;
    sandbox->proxy_port = PROXY_PORT;
    return PROGRESS_DONE;
}

/* A process group with an init has a network of its own, and so needs its own proxy socket. */
static bool attach(struct sandbox *sandbox, struct process_group *group, struct error *err)
{
    if (group->dying || !init_is_alive(&group->init))
        return true;
    if (group->proxy_socket < 0)
        group->proxy_socket = egress_proxy_listen_in_container(&group->init, PROXY_PORT, err);
    return group->proxy_socket >= 0 &&
           egress_proxy_add_socket(&sandbox->proxy, group->proxy_socket, err);
}

/* A program may have taken the port while no agent ran. That harms only its own container. */
static bool connect_proxy(struct sandbox *sandbox, UNUSED struct error *err)
{
    for (struct process_group *group = sandbox->groups.first; group; group = group->next) {
        AUTO_ERROR struct error taken = {0};
        if (!attach(sandbox, group, &taken))
            log_error(&taken);
    }
    return true;
}

static void add_system(struct strlist *argv, const struct agent_settings *settings)
{
    ADD_WORDS(argv, "--unshare-net", "--unshare-ipc", "--unshare-uts", "--hostname", "sandbox");
    for (size_t i = 0; i < COUNT(system_folders); i++) {
        isolation_show(argv, "--ro-bind-try", system_folders[i]);
        isolation_hide_agent_folder(argv, settings, system_folders[i], system_folders[i]);
    }
    isolation_add_etc(argv, settings, HOST_ETC);
    ADD_WORDS(argv, "--dev", "/dev", "--chmod", "1777", "/dev/shm", "--dir", "/home", "--dir",
              "/run", "--dir", "/var", "--symlink", "/tmp", "/var/tmp");
    isolation_bind(argv, "--bind", settings->folder, AGENT_TMP_FOLDER, "/tmp");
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

/* Adds the command line that makes a new container. */
static bool add_container(struct sandbox *sandbox, struct entry *entry, struct error *err)
{
    const struct container *container = sandbox->kind_state;
    struct strlist *argv = &entry->argv;
    isolation_begin(argv, sandbox);
    add_system(argv, sandbox->settings);
    isolation_add_session_files(argv, sandbox);
    ADD_WORDS(argv, "--proc", "/proc");
    json_t *connected = folders_connect(&container->folders, argv, &entry->folders);
    if (!sandbox_is_idle(sandbox))
        keep_earlier_folders(connected, json_object_get(sandbox->lifecycle.record, "connected"));
    ADD_WORDS(argv, "--remount-ro", "/", "--unshare-pid");
    return lifecycle_set(&sandbox->lifecycle, "connected", connected, err);
}

static bool is_shared(const struct sandbox *sandbox)
{
    return sandbox->limits.cgroup != NULL;
}

/* The pidfd by which to enter the shared container, or -1. */
static int find_infra_pidfd(const struct sandbox *sandbox)
{
    for (const struct process_group *group = sandbox->groups.first; group; group = group->next)
        if (group_is_infra(group) && !group->dying && init_is_alive(&group->init))
            return group->init.fd;
    return -1;
}

static bool lacks_infra(const struct sandbox *sandbox)
{
    return is_shared(sandbox) && find_infra_pidfd(sandbox) < 0;
}

static bool enter(struct sandbox *sandbox, struct entry *entry, struct error *err)
{
    if (!isolation_prepare_etc(sandbox->settings, HOST_ETC, err))
        return false;
    if (!is_shared(sandbox))
        return add_container(sandbox, entry, err);
    entry->enter = find_infra_pidfd(sandbox);
    return entry->enter >= 0 || fail(err, ERROR_FAILED, "the container has ended");
}

/* Returns the infra process's group, or NULL if that has ended. */
static struct process_group *stop_awaiting_infra(struct sandbox *sandbox)
{
    struct container *container = sandbox->kind_state;
    struct process_group *group = groups_find(&sandbox->groups, container->infra_id);
    string_release(&container->infra_id);
    timer_stop(&container->deadline);
    fd_drop(sandbox->groups.loop, &container->ready);
    fd_close(&container->errors);
    folders_close(&container->folders);
    return group;
}

static void finish_infra(struct sandbox *sandbox)
{
    struct container *container = sandbox->kind_state;
    struct error *err = &sandbox->start_failure;
    struct process_group *group = stop_awaiting_infra(sandbox);
    if (group && (err->code != ERROR_NONE || !sandbox_register(sandbox, group, err)))
        group_kill(group);
    else if (!group && err->code == ERROR_NONE)
        error_set(err, ERROR_FAILED, "the container ended as it began");
    container->is_new = err->code == ERROR_NONE;
    sandbox->progressed(sandbox->context);
}

/* Until the infra process writes its line, the new namespaces still show the host, and must not be
 * entered. */
static void on_infra_ready(void *context, int ready, UNUSED short events)
{
    struct sandbox *sandbox = context;
    const struct container *container = sandbox->kind_state;
    if (read(ready, &(char){0}, 1) != 1)
        child_explain(sandbox->programs.bwrap, container->errors, &sandbox->start_failure);
    finish_infra(sandbox);
}

static void on_infra_late(void *context)
{
    struct sandbox *sandbox = context;
    struct error *err = &sandbox->start_failure;
    error_set(err, ERROR_FAILED, "%s did not make the container within %s", sandbox->programs.bwrap,
              clock_span_words(SUBPROCESS_TIMEOUT).text);
    error_set_next(err, "Look for a mount on this machine that does not answer.");
    finish_infra(sandbox);
}

static bool start_infra(struct sandbox *sandbox, struct error *err)
{
    AUTO_ENTRY struct entry entry = {0};
    if (!isolation_prepare_etc(sandbox->settings, HOST_ETC, err) ||
        !add_container(sandbox, &entry, err))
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

    /* Set at once, since a cut waits for every dying process group that has no device. */
    string_set(&group->device, INFRA_DEVICE);
    struct container *container = sandbox->kind_state;
    container->infra_id = string_take(&id);
    container->ready = fd_take(&ready);
    container->errors = fd_take(&errors);
    container->deadline = (struct timer){.fire = on_infra_late, .context = sandbox};
    timer_start(sandbox->groups.loop, &container->deadline, SUBPROCESS_TIMEOUT);
    loop_watch(sandbox->groups.loop, container->ready, POLLIN, on_infra_ready, sandbox);
    return true;
}

static enum progress start(struct sandbox *sandbox, struct error *err)
{
    struct container *container = sandbox->kind_state;
    if (container->infra_id)
        return PROGRESS_WAITING;

    /* A new container that has ended already is not made again: the test of sshd fails instead. */
    const bool is_missing = lacks_infra(sandbox);
    const bool needs_infra = is_missing && !container->is_new;
    if ((needs_infra || !is_shared(sandbox)) &&
        !folders_open(&container->folders, json_object_get(sandbox->lifecycle.record, "folders")))
        return PROGRESS_WAITING;
    if (is_missing)
        sandbox->sshd_works = false;
    if (needs_infra)
        return start_infra(sandbox, err) ? PROGRESS_WAITING : PROGRESS_FAILED;
    if (sandbox->sshd_works) {
        container->is_new = false;
        if (sandbox_is_idle(sandbox))
            folders_reopen(&container->folders);
    }
    return PROGRESS_DONE;
}

static void cancel_start(struct sandbox *sandbox)
{
    struct container *container = sandbox->kind_state;
    struct process_group *infra = container->infra_id ? stop_awaiting_infra(sandbox) : NULL;
    if (infra)
        group_kill(infra);
    folders_close(&container->folders);
    container->is_new = false;
}

static void report_isolation(UNUSED const struct sandbox *sandbox, struct isolation *isolation)
{
    isolation->files = isolation->processes = isolation->network = true;
}

const struct kind container_kind = {
    .name = "container",
    .can_be_ephemeral = true,
    .check_settings = check_settings,
    .choose_account = choose_account,
    .find_account = find_account,
    .default_limits = default_limits,
    .firewall_command = firewall_command,
    .open = open_container,
    .close = close_container,
    .prepare = prepare,
    .connect_proxy = connect_proxy,
    .start = start,
    .cancel_start = cancel_start,
    .enter = enter,
    .attach = attach,
    .needs_restart = lacks_infra,
    .measure = sandbox_measure_groups,
    .report_isolation = report_isolation,
};

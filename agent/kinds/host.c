/* The kind that users call `vm`: sessions run on the machine itself, as one of its accounts. A
 * firewall keeps that account to the egress proxy, and a sweeper ends its work outside sessions. */
#include "agent/inside.h"
#include "agent/kinds/firewall.h"
#include "agent/kinds/isolation.h"
#include "agent/kinds/sweeper.h"
#include "agent/portal/credentials.h"
#include "agent/process/fd.h"
#include "base/buf.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_CHARACTERS LETTERS_AND_DIGITS "._-"
#define HOST_ROOT "/run/sandbox-agent/host"
#define HOST_ETC HOST_ROOT "/etc"

enum {
    LEAST_SYSTEM_MB = 256
};

struct host {
    struct firewall firewall;
    struct sweeper sweeper;
    int proxy_socket;
    bool has_firewall; /* when it was last checked */
};

/* Relative links in /etc, such as ../usr/lib/os-release, lead into these folders. */
static const char *const beside_etc[] = {"/usr", "/lib", "/opt", "/proc", "/run", "/var"};

/* Left out of a vm's /run, as patterns. */
static const char *const hidden_in_run[] = {
    /* What the agent supplies itself, and nscd, which would answer from the host's accounts. */
    ".", "..", "sandbox-agent", "sshd", "nscd",
    /* Services that could start a process outside the session, or resolve a name for it. */
    "user", "dbus", "systemd", "docker*", "containerd", "podman", "crio", "snapd*", "lxd*", "incus",
    "libvirt", "avahi-daemon"};

/* The parts of the hidden folders that a session still needs. */
static const char *const shown_in_run[] = {"/run/systemd/journal",
                                           "/run/systemd/resolve/resolv.conf",
                                           "/run/systemd/resolve/stub-resolv.conf"};

static bool check_settings(const struct agent_settings *settings, const char **blamed,
                           struct error *err)
{
    if (!*settings->account) {
        *blamed = "kind";
        error_set(err, ERROR_FAILED, "kind is vm, but account is not set");
        return advise(err, "Set it to the account that the VM joined with.");
    }
    if (*settings->folder_roots) {
        *blamed = "folder_roots kind";
        error_set(err, ERROR_FAILED, "folder_roots does nothing for a vm");
        return advise(err, "Remove it: a vm sees the machine's files.");
    }
    return true;
}

static bool is_login_shell(const char *shell)
{
    return access(shell, X_OK) == 0 && !text_equal(basename(shell), "nologin") &&
           !text_equal(basename(shell), "false");
}

/* An account with no login shell is accepted, and is safer: the agent is then its only way in. */
static bool find_named_account(struct account *account, const char *name, struct error *err)
{
    const bool plain = *name != '-' && !name[strspn(name, NAME_CHARACTERS)];
    const struct passwd *entry = plain ? getpwnam(name) : NULL;
    if (!entry) {
        error_set(err, ERROR_FAILED, "this machine has no account \"%s\"", name);
        return advise(err, "Name an existing account that has no privileges.");
    }
    if (entry->pw_uid == 0 || entry->pw_gid == 0 || text_equal(name, "sshd")) {
        error_set(err, ERROR_FAILED, "the account \"%s\" is privileged", name);
        return advise(err, "Name an account that is neither root, nor in its group, nor sshd.");
    }
    if (geteuid() != 0 && entry->pw_uid != geteuid()) {
        error_set(err, ERROR_FAILED, "only root can serve another user's account (%s)", name);
        return advise(err, "Run the agent as root, or leave out --account.");
    }
    const bool lacks_home = access(entry->pw_dir, F_OK) != 0;
    *account = (struct account){
        xstrdup(name),
        entry->pw_uid,
        geteuid() == 0 ? entry->pw_gid : getegid(),
        xstrdup(lacks_home ? INSIDE_HOME : entry->pw_dir),
        xstrdup(is_login_shell(entry->pw_shell) ? entry->pw_shell : account_default_shell()),
        .has_agent_home = lacks_home};
    return true;
}

/* Whoever can rename a folder above the agent's can put other keys and settings in its place. */
static bool check_folders_above(const struct account *account, const char *folder,
                                struct error *err)
{
    AUTO_FREE char *above = xstrdup(folder);
    for (char *slash; (slash = strrchr(above, '/')) && slash != above;) {
        *slash = '\0';
        struct stat status;
        if (stat(above, &status) != 0)
            return fail(err, ERROR_FAILED, "cannot find %s: %s", above, strerror(errno));
        const mode_t writers = S_IWOTH | (status.st_gid == 0 ? 0 : S_IWGRP);
        if (status.st_uid == account->uid ||
            ((status.st_mode & writers) && !(status.st_mode & S_ISVTX))) {
            error_set(err, ERROR_FAILED, "%s may be able to change %s", account->name, above);
            return advise(err,
                          "Keep the agent's folder where only root can write, such as /var/lib.");
        }
    }
    return true;
}

static bool find_account(struct account *account, const struct agent_settings *settings,
                         struct error *err)
{
    return find_named_account(account, settings->account, err) &&
           (geteuid() != 0 || check_folders_above(account, settings->folder, err));
}

/* Adds the lines of the host's passwd or group file, except the entry named `except`. */
static bool add_host_entries(struct buf *text, const char *path, const char *except,
                             struct error *err)
{
    AUTO_FREE char *host = file_read(path, err);
    if (!host)
        return false;
    AUTO_FREE char *prefix = xasprintf("%s:", except);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, host, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (!text_starts_with(lines.items[i], prefix))
            buf_printf(text, "%s\n", lines.items[i]);
    return true;
}

/* Without root, sshd would fail to give a terminal to the group tty, so that group is left out. */
static bool prepare_account(const struct account *account, const struct agent_settings *settings,
                            struct error *err)
{
    AUTO_BUF struct buf users = {0};
    AUTO_BUF struct buf groups = {0};
    return add_host_entries(&users, "/etc/passwd", account->name, err) &&
           add_host_entries(&groups, "/etc/group", geteuid() == 0 ? "" : "tty", err) &&
           account_prepare(account, settings, buf_text(&users), buf_text(&groups), err);
}

/* The user id in the passwd file that was last written for sshd. It needs no look-up. */
static bool recorded_uid(const struct agent_settings *settings, uid_t *uid)
{
    AUTO_ERROR struct error never_written = {0};
    AUTO_FREE char *users = file_read_in(settings->sshd_folder, "passwd", &never_written);
    AUTO_FREE char *prefix = xasprintf("%s:*:", settings->account);
    *uid = users && text_starts_with(users, prefix)
               ? (uid_t)strtoul(users + strlen(prefix), NULL, 10)
               : 0;
    return *uid != 0;
}

static bool choose_account(struct agent_settings *settings, struct error *err)
{
    if (!*settings->account) {
        const struct passwd *self = geteuid() == 0 ? NULL : getpwuid(geteuid());
        if (!self) {
            error_set(err, ERROR_USAGE, "--kind vm needs --account");
            return advise(err, "Name the unprivileged account that sessions are to run as.");
        }
        string_set(&settings->account, self->pw_name);
    }

    /* This records the user id, so that the firewall can be raised before the first start. */
    AUTO_ACCOUNT struct account account = {0};
    return find_account(&account, settings, err) && prepare_account(&account, settings, err);
}

/* The sandbox gets the whole machine, less some memory for the agent and the system. */
static json_t *default_limits(int64_t memory_mb, UNUSED int64_t disk_mb)
{
    const int64_t system_mb = LESSER(GREATER(memory_mb / 10, LEAST_SYSTEM_MB), memory_mb / 2);
    return json_pack("{sIsi}", "memory_mb", (json_int_t)(memory_mb - system_mb), "disk_mb", 0);
}

static bool wants_firewall(const struct agent_settings *settings)
{
    return geteuid() == 0 && text_equal(settings->firewall, "on");
}

static void ignore_change(UNUSED void *context)
{
}

/* An account of 0 removes the firewall. */
static bool change_firewall(const struct agent_settings *settings, uid_t account, struct error *err)
{
    AUTO_IDENTITY struct identity identity = {0};
    if (!credentials_load(settings, &identity, err))
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(identity.cert);
    AUTO_FREE char *vm = cert_subject_part(cert, NID_commonName);
    struct firewall firewall = {loop_new(), settings, vm, .changed = ignore_change};
    if (account)
        firewall_keep(&firewall, account, egress_proxy_recorded_port(settings->folder), err);
    else
        firewall_lower(&firewall);
    const bool done = firewall_wait(&firewall, err);
    if (done)
        printf("The firewall of the account %s is %s.\n", settings->account,
               account ? "in place" : "removed");
    if (done && account && firewall.exposed)
        puts("This host cannot make a table with an owner, so a flush of nftables removes it.");
    firewall_close(&firewall);
    loop_free(firewall.loop);
    return done;
}

/* Raising needs neither the network nor the user database, so it works early in a boot. Removing
 * takes the agent's lock, since a running agent would put the firewall back. */
static bool firewall_command(const struct agent_settings *settings, bool remove, struct error *err)
{
    if (remove ? geteuid() != 0 : !wants_firewall(settings))
        return firewall_print_absence(remove);
    if (remove) {
        AUTO_FD int lock = agent_lock(settings, err);
        return lock >= 0 && change_firewall(settings, 0, err);
    }
    AUTO_ACCOUNT struct account account = {0};
    return (recorded_uid(settings, &account.uid) || find_account(&account, settings, err)) &&
           change_firewall(settings, account.uid, err);
}

static void open_host(struct sandbox *sandbox)
{
    struct loop *loop = sandbox->groups.loop;
    struct host *host = sandbox->kind_state = xcalloc(1, sizeof *host);
    host->firewall = (struct firewall){loop, sandbox->settings, .ephemeral = sandbox->ephemeral,
                                       .changed = sandbox->progressed, .context = sandbox->context};
    host->sweeper =
        (struct sweeper){loop, sandbox->settings, sandbox->progressed, .context = sandbox->context};
    host->proxy_socket = -1;
}

static void close_host(struct sandbox *sandbox)
{
    struct host *host = sandbox->kind_state;
    firewall_close(&host->firewall);
    sweeper_close(&host->sweeper);
    fd_shut_down(&host->proxy_socket);
    free(host);
}

static void restore(struct sandbox *sandbox, const char *vm)
{
    struct host *host = sandbox->kind_state;
    const struct agent_settings *settings = sandbox->settings;
    uid_t uid = 0;
    host->firewall.vm = vm;
    if (geteuid() != 0 || !recorded_uid(settings, &uid))
        return;
    sweeper_set_account(&host->sweeper, uid);
    AUTO_ERROR struct error reported_at_the_start = {0};
    if (wants_firewall(settings))
        firewall_keep(&host->firewall, uid, egress_proxy_recorded_port(settings->folder),
                      &reported_at_the_start);
    else
        firewall_lower(&host->firewall);
}

static void decommission(struct sandbox *sandbox)
{
    struct host *host = sandbox->kind_state;
    if (!wants_firewall(sandbox->settings))
        return;
    AUTO_ERROR struct error err = {0};
    firewall_lower(&host->firewall);
    if (!firewall_wait(&host->firewall, &err))
        log_error(&err);
}

static enum progress prepare(struct sandbox *sandbox, const char *vm, struct error *err)
{
    struct host *host = sandbox->kind_state;

    /* A sweep that is under way may not know the cgroups of new sessions, and would kill them. */
    if (offload_running(&host->sweeper.search)) {
        host->sweeper.awaited = true;
        return PROGRESS_WAITING;
    }
    const enum progress found = sandbox_look_up(sandbox, vm, err);
    string_set(&host->sweeper.cgroup, sandbox->limits.cgroup);
    if (found != PROGRESS_DONE)
        return found;
    sweeper_set_account(&host->sweeper, sandbox->account.uid);
    if (!prepare_account(&sandbox->account, sandbox->settings, err))
        return PROGRESS_FAILED;
    if (host->proxy_socket < 0)
        host->proxy_socket =
            egress_proxy_listen_on_host(sandbox->settings->folder, &sandbox->proxy_port, err);
    return host->proxy_socket >= 0 ? PROGRESS_DONE : PROGRESS_FAILED;
}

static enum progress restrict_network(struct sandbox *sandbox, struct error *err)
{
    struct host *host = sandbox->kind_state;
    if (!wants_firewall(sandbox->settings))
        return PROGRESS_DONE;
    const enum progress progress =
        firewall_keep(&host->firewall, sandbox->account.uid, sandbox->proxy_port, err);
    host->has_firewall = progress == PROGRESS_DONE;
    return progress;
}

static bool connect_proxy(struct sandbox *sandbox, struct error *err)
{
    const struct host *host = sandbox->kind_state;
    return egress_proxy_add_socket(&sandbox->proxy, host->proxy_socket, err);
}

static bool is_hidden_in_run(const char *name)
{
    for (size_t i = 0; i < COUNT(hidden_in_run); i++)
        if (fnmatch(hidden_in_run[i], name, 0) == 0)
            return true;
    return false;
}

/* Shows the whole machine, but with a private /run, in which mount points can be made without
 * touching the host's. */
static void add_machine(struct strlist *argv, const struct agent_settings *settings)
{
    ADD_WORDS(argv, "--dev-bind", "/", "/", "--tmpfs", "/run");
    DIR *run = opendir("/run");
    for (const struct dirent *entry; run && (entry = readdir(run));) {
        AUTO_FREE char *path = path_join("/run", entry->d_name);
        if (is_hidden_in_run(entry->d_name))
            continue;

        /* A folder may be a mount that hangs, so only bwrap may touch it. */
        if (entry->d_type == DT_DIR)
            ADD_WORDS(argv, "--bind-try", path, path);
        else
            isolation_show(argv, "--bind-try", path);
    }
    if (run)
        closedir(run);
    ADD_WORDS(argv, "--dir", "/run/systemd", "--dir", "/run/systemd/resolve");
    for (size_t i = 0; i < COUNT(shown_in_run); i++)
        ADD_WORDS(argv, "--ro-bind-try", shown_in_run[i], shown_in_run[i]);
    ADD_WORDS(argv, "--tmpfs", settings->folder);
    ADD_WORDS(argv, "--dir", INSIDE, "--dir", HOST_ROOT);
    isolation_add_etc(argv, settings, HOST_ETC);
    for (size_t i = 0; i < COUNT(beside_etc); i++) {
        AUTO_FREE char *place = xasprintf(HOST_ROOT "%s", beside_etc[i]);
        ADD_WORDS(argv, "--symlink", beside_etc[i], place);
    }

    /* The host's terminals belong to a group that a user namespace does not know. */
    if (geteuid() != 0)
        ADD_WORDS(argv, "--dev", "/dev");
}

static bool enter(struct sandbox *sandbox, struct entry *entry, struct error *err)
{
    if (!isolation_prepare_etc(sandbox->settings, HOST_ETC, err))
        return false;
    isolation_begin(&entry->argv, sandbox);
    add_machine(&entry->argv, sandbox->settings);
    isolation_add_session_files(&entry->argv, sandbox);
    if (!sandbox->limits.cgroup)
        ADD_WORDS(&entry->argv, "--unshare-pid", "--proc", "/proc");
    return true;
}

static void set_lease(struct sandbox *sandbox, const struct lease *lease)
{
    struct host *host = sandbox->kind_state;
    firewall_set_lease(&host->firewall, lease);
}

static void report_isolation(const struct sandbox *sandbox, struct isolation *isolation)
{
    const struct host *host = sandbox->kind_state;
    isolation->network = host->has_firewall;
    if (host->firewall.exposed)
        strlist_add(&isolation->gaps,
                    "this host cannot protect the firewall from a flush of nftables, which "
                    "would open it for up to 2 seconds");
    if (geteuid() == 0 && !host->sweeper.uid)
        strlist_add(&isolation->gaps,
                    "the machine's services share this account, so a cut or a stop ends "
                    "only its sessions: give the sandbox an account of its own");
}

/* The sessions' cgroups may date from an earlier agent. The caller frees the result. */
static char *find_parent_cgroup(const struct sandbox *sandbox)
{
    for (const struct process_group *group = sandbox->groups.first; group; group = group->next)
        if (group->cgroup)
            return xstrndup(group->cgroup, (size_t)(strrchr(group->cgroup, '/') - group->cgroup));
    return sandbox->limits.cgroup ? xstrdup(sandbox->limits.cgroup) : NULL;
}

/* Work outside the sessions cannot be traced to a device, so all of it is ended. */
static void end_device_work(struct sandbox *sandbox, UNUSED const char *device)
{
    struct host *host = sandbox->kind_state;
    AUTO_FREE char *cgroup = find_parent_cgroup(sandbox);
    sweeper_run(&host->sweeper, cgroup);
}

static void stop(struct sandbox *sandbox)
{
    struct host *host = sandbox->kind_state;
    AUTO_FREE char *cgroup = find_parent_cgroup(sandbox);
    if (sandbox->stopped)
        sweeper_recheck(&host->sweeper, cgroup);
    else
        sweeper_run(&host->sweeper, cgroup);
}

static bool is_ending_work(const struct sandbox *sandbox)
{
    const struct host *host = sandbox->kind_state;
    return host->sweeper.awaited;
}

const struct kind host_kind = {
    .name = "vm",
    .can_reach_metadata_server = true,
    .check_settings = check_settings,
    .choose_account = choose_account,
    .find_account = find_account,
    .default_limits = default_limits,
    .firewall_command = firewall_command,
    .open = open_host,
    .close = close_host,
    .restore = restore,
    .decommission = decommission,
    .prepare = prepare,
    .restrict_network = restrict_network,
    .connect_proxy = connect_proxy,
    .enter = enter,
    .set_lease = set_lease,
    .measure = sandbox_measure_groups,
    .report_isolation = report_isolation,
    .end_device_work = end_device_work,
    .stop = stop,
    .is_ending_work = is_ending_work,
};

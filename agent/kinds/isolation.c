#include "agent/kinds/isolation.h"

#include "agent/inside.h"
#include "agent/process/child.h"
#include "agent/process/fd.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A sandbox's /etc is a folder of links: to here, where the host's is, and to files of its own.
 * Mounted over the host's, those would need a place there, and come off when that was replaced. */
#define HOST_ETC "/.etc"
#define VM_HOST "/run/sandbox-agent/host"
#define VM_HOST_ETC VM_HOST "/etc"

/* With that, all that a container sees of the host, read-only. */
static const char *const system_folders[] = {"/usr", "/opt",   "/bin",   "/sbin",
                                             "/lib", "/lib32", "/lib64", "/libx32"};

static const char *const own_in_etc[] = {"passwd", "group", "shadow", CLAUDE_FOLDER};

/* Where links in /etc such as ../usr/lib/os-release lead. */
static const char *const beside_etc[] = {"/usr", "/lib", "/opt", "/proc", "/run", "/var"};

/* Left out of a vm's /run, as patterns. */
static const char *const hidden_in_run[] = {
    /* What the agent supplies itself, and a cache that would answer for the host's account files.
     */
    ".", "..", "sandbox-agent", "sshd", "nscd",
    /* Services that would start a process outside its process group, or look up a name for it. */
    "user", "dbus", "systemd", "docker*", "containerd", "podman", "crio", "snapd*", "lxd*", "incus",
    "libvirt", "avahi-daemon"};

/* What a session still needs of those. */
static const char *const shown_in_run[] = {"/run/systemd/journal",
                                           "/run/systemd/resolve/resolv.conf",
                                           "/run/systemd/resolve/stub-resolv.conf"};

/* Shows the host's path at the same place; a link stays a link. */
static void show(struct strlist *argv, const char *how, const char *path)
{
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) > 0)
        ADD_WORDS(argv, "--symlink", target, path);
    else
        ADD_WORDS(argv, how, path, path);
}

static void bind_in(struct strlist *argv, const char *how, const char *folder, const char *name,
                    const char *place)
{
    AUTO_FREE char *path = path_join(folder, name);
    ADD_WORDS(argv, how, path, place);
}

static bool link_in(const char *folder, const char *name, const char *to_folder, struct error *err)
{
    AUTO_FREE char *link = path_join(folder, name);
    AUTO_FREE char *target = path_join(to_folder, name);
    return symlink(target, link) == 0 || errno == EEXIST ||
           fail(err, ERROR_FAILED, "cannot create %s: %s", link, strerror(errno));
}

/* An earlier release may have linked it to the host's. */
static bool link_own(const char *etc, const char *name, struct error *err)
{
    AUTO_FREE char *link = path_join(etc, name);
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof target - 1) > 0 && !path_is_within(target, INSIDE_ETC))
        unlink(link);
    return link_in(etc, name, INSIDE_ETC, err);
}

bool isolation_prepare(const struct agent_settings *settings, struct error *err)
{
    AUTO_FREE char *etc = path_join(settings->folder, AGENT_ETC_FOLDER);
    bool made = folder_create(etc, err);
    for (size_t i = 0; made && i < COUNT(own_in_etc); i++)
        made = link_own(etc, own_in_etc[i], err);
    if (!made)
        return false;
    DIR *host = chmod(etc, 0755) == 0 ? opendir("/etc") : NULL;
    if (!host)
        return fail(err, ERROR_FAILED, "cannot fill %s: %s", etc, strerror(errno));
    for (const struct dirent *entry; made && (entry = readdir(host));)
        made =
            link_in(etc, entry->d_name, agent_is_container(settings) ? HOST_ETC : VM_HOST_ETC, err);
    closedir(host);
    return made;
}

/* Covers the agent's folder if it lies in that folder of the host's, which shows at `place`. */
static void hide_own_folder(struct strlist *argv, const struct agent_settings *settings,
                            const char *folder, const char *place)
{
    if (!path_is_within(settings->folder, folder))
        return;
    AUTO_FREE char *own = xasprintf("%s%s", place, settings->folder + strlen(folder));
    ADD_WORDS(argv, "--tmpfs", own, "--remount-ro", own);
}

static void add_etc(struct strlist *argv, const struct agent_settings *settings, const char *place)
{
    ADD_WORDS(argv, "--ro-bind", "/etc", place);
    hide_own_folder(argv, settings, "/etc", place);
    bind_in(argv, "--ro-bind", settings->folder, AGENT_ETC_FOLDER, "/etc");
}

static void add_container(struct strlist *argv, const struct agent_settings *settings)
{
    ADD_WORDS(argv, "--unshare-net", "--unshare-ipc", "--unshare-uts", "--hostname", "sandbox");
    for (size_t i = 0; i < COUNT(system_folders); i++) {
        show(argv, "--ro-bind-try", system_folders[i]);
        hide_own_folder(argv, settings, system_folders[i], system_folders[i]);
    }
    add_etc(argv, settings, HOST_ETC);
    ADD_WORDS(argv, "--dev", "/dev", "--chmod", "1777", "/dev/shm", "--dir", "/home", "--dir",
              "/run", "--dir", "/var", "--symlink", "/tmp", "/var/tmp");
    bind_in(argv, "--bind", settings->folder, AGENT_TMP_FOLDER, "/tmp");
}

static bool is_hidden_in_run(const char *name)
{
    for (size_t i = 0; i < COUNT(hidden_in_run); i++)
        if (fnmatch(hidden_in_run[i], name, 0) == 0)
            return true;
    return false;
}

/* The whole machine, but for a /run in which places can be made without touching the host's. */
static void add_vm(struct strlist *argv, const struct agent_settings *settings)
{
    ADD_WORDS(argv, "--dev-bind", "/", "/", "--tmpfs", "/run");
    DIR *run = opendir("/run");
    for (const struct dirent *entry; run && (entry = readdir(run));) {
        AUTO_FREE char *path = path_join("/run", entry->d_name);
        if (is_hidden_in_run(entry->d_name))
            continue;

        /* A folder may be a mount that hangs, which only bwrap is to touch. */
        if (entry->d_type == DT_DIR)
            ADD_WORDS(argv, "--bind-try", path, path);
        else
            show(argv, "--bind-try", path);
    }
    if (run)
        closedir(run);
    ADD_WORDS(argv, "--dir", "/run/systemd", "--dir", "/run/systemd/resolve");
    for (size_t i = 0; i < COUNT(shown_in_run); i++)
        ADD_WORDS(argv, "--ro-bind-try", shown_in_run[i], shown_in_run[i]);
    ADD_WORDS(argv, "--tmpfs", settings->folder);
    ADD_WORDS(argv, "--dir", INSIDE, "--dir", VM_HOST);
    add_etc(argv, settings, VM_HOST_ETC);
    for (size_t i = 0; i < COUNT(beside_etc); i++) {
        AUTO_FREE char *place = xasprintf(VM_HOST "%s", beside_etc[i]);
        ADD_WORDS(argv, "--symlink", beside_etc[i], place);
    }

    /* The host's terminals belong to a group that a user namespace does not know. */
    if (geteuid() != 0)
        ADD_WORDS(argv, "--dev", "/dev");
}

/* A link where that will do, so that a container that is running gets the system's updates. */
static void add_programs(struct strlist *argv, const struct programs *programs)
{
    const char *const named[][2] = {{"sandbox-agent", programs->agent},
                                    {"sshd", programs->sshd},
                                    {"sshd-session", programs->sshd_session},
                                    {"sshd-auth", programs->sshd_auth},
                                    {"sftp-server", programs->sftp_server}};
    ADD_WORDS(argv, "--dir", INSIDE_BIN);
    for (size_t i = 0; i < COUNT(named); i++) {
        const char *path = named[i][1];
        AUTO_FREE char *place = path_join(INSIDE_BIN, named[i][0]);
        if (path)
            ADD_WORDS(argv, path_is_within(path, "/usr") ? "--symlink" : "--ro-bind", path, place);
    }
}

void isolation_build(struct strlist *argv, const struct agent_settings *settings,
                     const struct account *account, const struct programs *programs)
{
    /* As root there is no user namespace: sshd itself drops to the account's real id. */
    strlist_add(argv, programs->bwrap);
    if (geteuid() != 0)
        strlist_add(argv, "--unshare-user");
    if (agent_is_container(settings))
        add_container(argv, settings);
    else
        add_vm(argv, settings);

    ADD_WORDS(argv, "--dir", "/run/sshd", "--dir", INSIDE);
    ADD_WORDS(argv, "--ro-bind", settings->sshd_folder, INSIDE_ETC);
    add_programs(argv, programs);
    bind_in(argv, "--bind", settings->folder, AGENT_TMUX_FOLDER, INSIDE_TMUX);
    if (account->has_agent_home)
        bind_in(argv, "--bind", settings->folder, AGENT_HOME_FOLDER, account->home);
    if (agent_is_container(settings))
        ADD_WORDS(argv, "--proc", "/proc");
}

#include "agent/kinds/isolation.h"

#include "agent/inside.h"
#include "agent/process/child.h"
#include "agent/process/fd.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const own_in_etc[] = {"passwd", "group", "shadow", CLAUDE_FOLDER};

void isolation_show(struct strlist *argv, const char *how, const char *path)
{
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) > 0)
        ADD_WORDS(argv, "--symlink", target, path);
    else
        ADD_WORDS(argv, how, path, path);
}

void isolation_bind(struct strlist *argv, const char *how, const char *folder, const char *name,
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

/* Replaces any link to the host's file that an earlier release left. */
static bool link_own(const char *etc, const char *name, struct error *err)
{
    AUTO_FREE char *link = path_join(etc, name);
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof target - 1) > 0 && !path_is_within(target, INSIDE_ETC))
        unlink(link);
    return link_in(etc, name, INSIDE_ETC, err);
}

bool isolation_prepare_etc(const struct agent_settings *settings, const char *host_etc,
                           struct error *err)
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
        made = link_in(etc, entry->d_name, host_etc, err);
    closedir(host);
    return made;
}

void isolation_hide_agent_folder(struct strlist *argv, const struct agent_settings *settings,
                                 const char *folder, const char *place)
{
    if (!path_is_within(settings->folder, folder))
        return;
    AUTO_FREE char *own = xasprintf("%s%s", place, settings->folder + strlen(folder));
    ADD_WORDS(argv, "--tmpfs", own, "--remount-ro", own);
}

void isolation_add_etc(struct strlist *argv, const struct agent_settings *settings,
                       const char *host_etc)
{
    ADD_WORDS(argv, "--ro-bind", "/etc", host_etc);
    isolation_hide_agent_folder(argv, settings, "/etc", host_etc);
    isolation_bind(argv, "--ro-bind", settings->folder, AGENT_ETC_FOLDER, "/etc");
}

/* Programs under /usr are linked, not mounted, so that a running container gets their updates. */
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

void isolation_begin(struct strlist *argv, const struct sandbox *sandbox)
{
    /* As root there is no user namespace: sshd itself drops to the account's real id. */
    strlist_add(argv, sandbox->programs.bwrap);
    if (geteuid() != 0)
        strlist_add(argv, "--unshare-user");
}

void isolation_add_session_files(struct strlist *argv, const struct sandbox *sandbox)
{
    const struct agent_settings *settings = sandbox->settings;
    ADD_WORDS(argv, "--dir", "/run/sshd", "--dir", INSIDE);
    ADD_WORDS(argv, "--ro-bind", settings->sshd_folder, INSIDE_ETC);
    add_programs(argv, &sandbox->programs);
    isolation_bind(argv, "--bind", settings->folder, AGENT_TMUX_FOLDER, INSIDE_TMUX);
    if (sandbox->account.has_agent_home)
        isolation_bind(argv, "--bind", settings->folder, AGENT_HOME_FOLDER, sandbox->account.home);
}

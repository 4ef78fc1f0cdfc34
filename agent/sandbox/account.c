#include "agent/sandbox/account.h"

#include "agent/inside.h"
#include "agent/process/fd.h"
#include "base/buf.h"
#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *account_default_shell(void)
{
    return access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
}

void account_free(struct account *account)
{
    string_release(&account->name);
    string_release(&account->home);
    string_release(&account->shell);
}

/* agent/session/session.h says why the login shell is the agent. */
static bool link_login_shell(const struct account *account, const struct agent_settings *settings,
                             struct error *err)
{
    AUTO_FREE char *folder = path_join(settings->sshd_folder, LOGIN_FOLDER);
    AUTO_FREE char *link = path_join(folder, basename(account->shell));
    if (!folder_create(folder, err))
        return false;
    if (chmod(folder, 0755) != 0 ||
        (symlink(INSIDE_BIN "/sandbox-agent", link) != 0 && errno != EEXIST))
        return fail(err, ERROR_FAILED, "cannot create %s: %s", link, strerror(errno));
    return file_keep_as(settings->sshd_folder, SHELL_FILE, account->shell, err);
}

bool account_give_folder(const struct account *account, const struct agent_settings *settings,
                         const char *name, struct error *err)
{
    AUTO_FREE char *path = path_join(settings->folder, name);
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return fail(err, ERROR_FAILED, "cannot create %s: %s", path, strerror(errno));
    if (geteuid() == 0 && chown(path, account->uid, account->gid) != 0)
        return fail(err, ERROR_FAILED, "cannot give %s to user %u: %s", path, account->uid,
                    strerror(errno));
    return true;
}

bool account_prepare(const struct account *account, const struct agent_settings *settings,
                     const char *other_users, const char *groups, struct error *err)
{
    AUTO_BUF struct buf users = {0};
    buf_printf(&users, "%s:*:%u:%u::%s:" INSIDE_LOGIN "/%s\n%s", account->name, account->uid,
               account->gid, account->home, basename(account->shell), other_users);
    if (!strstr(buf_text(&users), "\nsshd:"))
        buf_printf(&users, "sshd:*:%d:%d::" NO_LOGIN, SEPARATION_UID, SEPARATION_UID);

    /* sshd refuses every login to an account whose password is locked. */
    AUTO_FREE char *shadow = xasprintf("%s:*:::::::\n", account->name);
    return link_login_shell(account, settings, err) &&
           file_swap_in(settings->sshd_folder, "passwd", buf_text(&users), err) &&
           file_swap_in(settings->sshd_folder, "group", groups, err) &&
           file_swap_in(settings->sshd_folder, "shadow", shadow, err) &&
           account_give_folder(account, settings, AGENT_TMUX_FOLDER, err) &&
           (!account->has_agent_home ||
            account_give_folder(account, settings, AGENT_HOME_FOLDER, err));
}

#include "agent/sandbox/account.h"

#include "agent/egress/serve.h"
#include "agent/inside.h"
#include "agent/process/fd.h"
#include "base/buf.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_CHARACTERS LETTERS_AND_DIGITS "._-"
#define NO_LOGIN "/nonexistent:/usr/sbin/nologin\n"

#define SEPARATION_USER "sshd:*:60999:60999::" NO_LOGIN

static const char *usual_shell(void)
{
    return access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
}

static bool find_container_account(struct account *account, const struct agent_settings *settings,
                                   struct error *err)
{
    const bool root = geteuid() == 0;
    *account = (struct account){xstrdup(CONTAINER_ACCOUNT),
                                root ? (uid_t)settings->uid : geteuid(),
                                root ? (gid_t)settings->uid : getegid(),
                                xstrdup("/home/" CONTAINER_ACCOUNT),
                                xstrdup(usual_shell()),
                                .has_agent_home = true};
    if (!root || (!getpwuid(account->uid) && !getgrgid(account->gid) &&
                  account->uid != SEPARATION_UID && account->uid != PROXY_UID))
        return true;
    error_set(err, ERROR_FAILED, "the container's id %u is taken on this machine", account->uid);
    return advise(err, "Set uid in %s/" AGENT_SETTINGS_FILE " to one that no user or group has.",
                  settings->folder);
}

static bool is_login_shell(const char *shell)
{
    return access(shell, X_OK) == 0 && !text_equal(basename(shell), "nologin") &&
           !text_equal(basename(shell), "false");
}

/* An account that has no shell on the host has no other way in, which is as it should be. */
static bool find_vm_account(struct account *account, const char *name, struct error *err)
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
    *account =
        (struct account){xstrdup(name),
                         entry->pw_uid,
                         geteuid() == 0 ? entry->pw_gid : getegid(),
                         xstrdup(lacks_home ? INSIDE_HOME : entry->pw_dir),
                         xstrdup(is_login_shell(entry->pw_shell) ? entry->pw_shell : usual_shell()),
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

bool account_find(struct account *account, const struct agent_settings *settings, struct error *err)
{
    if (agent_is_container(settings))
        return find_container_account(account, settings, err);
    return find_vm_account(account, settings->account, err) &&
           (geteuid() != 0 || check_folders_above(account, settings->folder, err));
}

void account_free(struct account *account)
{
    string_release(&account->name);
    string_release(&account->home);
    string_release(&account->shell);
}

bool account_recorded_uid(const struct agent_settings *settings, uid_t *uid)
{
    AUTO_ERROR struct error never_written = {0};
    AUTO_FREE char *users = file_read_in(settings->sshd_folder, "passwd", &never_written);
    AUTO_FREE char *prefix = xasprintf("%s:*:", settings->account);
    *uid = users && text_starts_with(users, prefix)
               ? (uid_t)strtoul(users + strlen(prefix), NULL, 10)
               : 0;
    return *uid != 0;
}

/* Adds the host's file, without the entry of that name. */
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

static bool write_account_files(const struct account *account,
                                const struct agent_settings *settings, struct error *err)
{
    AUTO_BUF struct buf users = {0};
    AUTO_BUF struct buf groups = {0};
    buf_printf(&users, "%s:*:%u:%u::%s:" INSIDE_LOGIN "/%s\n", account->name, account->uid,
               account->gid, account->home, basename(account->shell));
    if (agent_is_container(settings)) {
        buf_add(&users, "root:*:0:0::" NO_LOGIN "nobody:*:65534:65534::" NO_LOGIN SEPARATION_USER);
        buf_printf(&groups, "%s:*:%u:\nroot:*:0:\nnogroup:*:65534:\n", account->name, account->gid);
    } else {
        /* Without root, sshd fails when it tries to give a terminal to the group tty. */
        if (!add_host_entries(&users, "/etc/passwd", account->name, err) ||
            !add_host_entries(&groups, "/etc/group", geteuid() == 0 ? "" : "tty", err))
            return false;
        if (!strstr(buf_text(&users), "\nsshd:"))
            buf_add(&users, SEPARATION_USER);
    }

    /* sshd takes an account whose password is locked for one that may not log in at all. */
    AUTO_FREE char *shadow = xasprintf("%s:*:::::::\n", account->name);
    return file_swap_in(settings->sshd_folder, "passwd", buf_text(&users), err) &&
           file_swap_in(settings->sshd_folder, "group", buf_text(&groups), err) &&
           file_swap_in(settings->sshd_folder, "shadow", shadow, err);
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

static bool give_folder(const struct account *account, const struct agent_settings *settings,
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
                     struct error *err)
{
    return link_login_shell(account, settings, err) &&
           write_account_files(account, settings, err) &&
           give_folder(account, settings, AGENT_TMUX_FOLDER, err) &&
           (!account->has_agent_home || give_folder(account, settings, AGENT_HOME_FOLDER, err)) &&
           (!agent_is_container(settings) || give_folder(account, settings, AGENT_TMP_FOLDER, err));
}

#include "agent/settings.h"

#include "agent/kinds/kind.h"
#include "base/file.h"
#include "base/log.h"
#include "base/net/url.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY(member, kind) #member, kind, offsetof(struct agent_settings, member)

static bool check_absolute(const char *text, struct error *err)
{
    return *text == '/' || fail(err, ERROR_FAILED, "\"%s\" is not an absolute path", text);
}

static bool check_roots(const char *text, struct error *err)
{
    AUTO_STRLIST struct strlist roots = {0};
    strlist_split(&roots, text, ROOT_SEPARATORS);
    for (size_t i = 0; i < roots.count; i++)
        if (!check_absolute(roots.items[i], err))
            return advise(err, "Write it like /srv/projects:/data/shared.");
    return true;
}

static bool check_listen(const char *text, struct error *err)
{
    return endpoint_parse(text, &(struct endpoint){0}, err);
}

static const struct config_key keys[] = {
    {KEY(portal, CONFIG_TEXT), "", .check = url_check_portal, .help = "The portal's address."},
    {KEY(kind, CONFIG_TEXT), DEFAULT_KIND, .check = kind_check_name,
     .help = "container or vm, as the portal was told on joining."},
    {KEY(account, CONFIG_TEXT), "", .help = "The login name, as the portal was told on joining."},
    {KEY(sshd, CONFIG_TEXT), "", .check = check_absolute,
     .help = "The sshd to run, if not the system's."},
    {KEY(uid, CONFIG_NUMBER), "61000", .least = 1000, .most = INT32_MAX,
     .help = "As root: the user and group id of a container's sessions. No account may have it."},
    {KEY(cgroups, CONFIG_TEXT), "on", .choices = "on off",
     .help = "As root: off keeps track of processes by PID namespaces, as without root."},
    {KEY(listen, CONFIG_TEXT), "", .check = check_listen,
     .help = "Where laptops connect, unless --listen is given."},
    {KEY(firewall, CONFIG_TEXT), "on", .choices = "on off",
     .help = "For a vm, as root: nftables rules leave its account no way out but the proxy."},
    {KEY(folder_roots, CONFIG_TEXT), "", .check = check_roots,
     .help = "The folders, between colons, from which the portal may connect one to a container."},
    {KEY(google_credentials, CONFIG_TEXT), "", .check = check_absolute,
     .help = "A credentials file for the owner's Google Cloud project. Sessions get a copy."},
    {KEY(attached_account, CONFIG_TEXT), "off", .choices = "on off",
     .help = "For a vm on Compute Engine: sessions may get tokens from the metadata server."},
    {KEY(log_level, CONFIG_TEXT), "info", .choices = LOG_LEVEL_NAMES, .help = LOG_LEVEL_HELP},
    {0},
};

bool agent_settings_prepare(struct agent_settings *settings, const char *folder, struct error *err)
{
    if (!folder_create(folder, err))
        return false;
    struct stat status;
    settings->folder = realpath(folder, NULL);
    if (!settings->folder || stat(settings->folder, &status) != 0)
        return fail(err, ERROR_FAILED, "cannot find %s: %s", folder, strerror(errno));

    /* A mistaken --dir must not close a folder such as /var/lib to everyone. */
    AUTO_FREE char *mark = path_join(settings->folder, AGENT_SETTINGS_FILE);
    const bool is_shared = (status.st_mode & 077) && !file_exists(mark) && !folder_is_empty(folder);
    if (status.st_uid != geteuid() || is_shared) {
        error_set(err, ERROR_FAILED, "%s is not this user's alone", folder);
        return advise(
            err,
            "Run the agent as the folder's owner, and give it a new folder or one with mode 700.");
    }
    if (chmod(settings->folder, 0700) != 0)
        return fail(err, ERROR_FAILED, "cannot make %s private: %s", folder, strerror(errno));

    /* sshd reads the principals with the rights of the account that is logging in. */
    settings->sshd_folder = path_join(settings->folder, AGENT_SSHD_FOLDER);
    return folder_create(settings->sshd_folder, err) &&
           (chmod(settings->sshd_folder, 0755) == 0 ||
            fail(err, ERROR_FAILED, "cannot open up %s: %s", settings->sshd_folder,
                 strerror(errno)));
}

bool agent_settings_load(struct agent_settings *settings, struct error *err)
{
    AUTO_FREE char *path = path_join(settings->folder, AGENT_SETTINGS_FILE);
    AUTO_FREE char *defaults = config_template(keys);
    return (file_exists(path) || file_write(path, defaults, FILE_PRIVATE, err)) &&
           config_load(keys, path, settings, err);
}

/* These two set *blamed to the keys that a failure is about. */
static bool check_together(const struct agent_settings *settings, const char **blamed,
                           struct error *err)
{
    if (*settings->portal)
        return kind_of(settings)->check_settings(settings, blamed, err);
    error_set(err, ERROR_FAILED, "portal is not set");
    return advise(err, "Run 'sandbox-agent join', which sets it.");
}

static bool check_paths(const struct agent_settings *settings, const char **blamed,
                        struct error *err)
{
    const struct {
        const char *key, *paths, *separators;
        int access;
    } named[] = {{"sshd", settings->sshd, "", X_OK},
                 {"google_credentials", settings->google_credentials, "", R_OK},
                 {"folder_roots", settings->folder_roots, ROOT_SEPARATORS, X_OK}};
    for (size_t i = 0; i < COUNT(named); i++) {
        AUTO_STRLIST struct strlist paths = {0};
        strlist_split(&paths, named[i].paths, named[i].separators);
        for (size_t j = 0; j < paths.count; j++) {
            if (access(paths.items[j], named[i].access) == 0)
                continue;
            *blamed = named[i].key;
            error_set(err, ERROR_FAILED, "cannot use %s: %s", paths.items[j], strerror(errno));
            return advise(err, "Check the path and its permissions.");
        }
    }
    return true;
}

bool agent_settings_check(const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, AGENT_SETTINGS_FILE);
    AUTO_SETTINGS struct agent_settings settings = {0};
    const char *blamed = "";
    return config_load(keys, path, &settings, err) &&
           ((check_together(&settings, &blamed, err) && check_paths(&settings, &blamed, err)) ||
            config_blame(err, path, blamed));
}

bool agent_settings_save(const struct agent_settings *settings, struct error *err)
{
    AUTO_FREE char *path = path_join(settings->folder, AGENT_SETTINGS_FILE);
    return config_save(keys, path, settings, FILE_PRIVATE, err);
}

void agent_settings_free(struct agent_settings *settings)
{
    config_free(keys, settings);
    string_release(&settings->folder);
    string_release(&settings->sshd_folder);
}

static bool sibling_has_uid(const glob_t *files, const char *own, int64_t uid)
{
    for (size_t i = 0; i < files->gl_pathc; i++) {
        AUTO_ERROR struct error unreadable = {0};
        AUTO_SETTINGS struct agent_settings sibling = {0};
        if (!text_equal(files->gl_pathv[i], own) &&
            config_load(keys, files->gl_pathv[i], &sibling, &unreadable) && sibling.uid == uid)
            return true;
    }
    return false;
}

int64_t agent_choose_uid(const struct agent_settings *settings)
{
    const int above = (int)(strrchr(settings->folder, '/') - settings->folder);
    AUTO_FREE char *pattern = xasprintf("%.*s/*/" AGENT_SETTINGS_FILE, above, settings->folder);
    AUTO_FREE char *own = path_join(settings->folder, AGENT_SETTINGS_FILE);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    int64_t uid = settings->uid;
    while (sibling_has_uid(&files, own, uid))
        uid++;
    globfree(&files);
    return uid;
}

bool agent_allows_attached_account(const struct agent_settings *settings)
{
    return kind_of(settings)->can_reach_metadata_server &&
           text_equal(settings->attached_account, "on");
}

int agent_lock(const struct agent_settings *settings, struct error *err)
{
    const int fd = open(settings->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    if (errno == EWOULDBLOCK) {
        error_set(err, ERROR_FAILED, "another agent is using %s", settings->folder);
        error_set_next(err, "Stop that one first.");
    } else {
        error_set(err, ERROR_FAILED, "cannot lock %s: %s", settings->folder, strerror(errno));
    }
    if (fd >= 0)
        close(fd);
    return -1;
}

#include "agent/sandbox/lookup.h"

#include "agent/process/child.h"
#include "base/clock.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOKUP_TIMEOUT (20 * SECOND)

static const char *const system_sshds[] = {"/usr/sbin/sshd", "/usr/bin/sshd",
                                           "/usr/local/sbin/sshd"};

/* Where scripts/fetch-sshd.sh puts one, from build/bin and from build/asan/bin. */
static const char *const fetched_sshds[] = {"../openssh/usr/sbin/sshd",
                                            "../../openssh/usr/sbin/sshd"};

static const char *const helper_folders[] = {"lib/openssh", "libexec/openssh", "lib/ssh",
                                             "libexec"};

static char *runnable(const char *path)
{
    return file_is_ordinary(path) && access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
}

static char *runnable_near(const char *program, const char *relative)
{
    AUTO_FREE char *path =
        xasprintf("%.*s/%s", (int)(strrchr(program, '/') - program), program, relative);
    return runnable(path);
}

static bool have_one_owner(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_uid == second.st_uid;
}

static char *find_sshd(const char *agent)
{
    for (size_t i = 0; i < COUNT(system_sshds); i++) {
        char *found = runnable(system_sshds[i]);
        if (found)
            return found;
    }

    /* Check the owner, since the folder may be one like /tmp, where anyone can leave a program. */
    for (size_t i = 0; i < COUNT(fetched_sshds); i++) {
        AUTO_FREE char *found = runnable_near(agent, fetched_sshds[i]);
        if (found && have_one_owner(found, agent))
            return string_take(&found);
    }
    return NULL;
}

static char *find_helper(const char *sshd, const char *name)
{
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT(helper_folders); i++) {
        AUTO_FREE char *relative = xasprintf("../%s/%s", helper_folders[i], name);
        found = runnable_near(sshd, relative);
    }
    return found;
}

static bool lack(struct error *err, const char *program, const char *package)
{
    error_set(err, ERROR_FAILED, "%s is not installed", program);
    return advise(err, "Install it; on Debian the package is %s.", package);
}

bool programs_find(struct programs *programs, const struct agent_settings *settings,
                   struct error *err)
{
    programs->bwrap = child_find("bwrap");
    if (!programs->bwrap)
        return lack(err, "bwrap", "bubblewrap");
    programs->agent = runnable("/proc/self/exe");
    if (!programs->agent) {
        error_set(err, ERROR_FAILED, "the agent's own program was moved or replaced");
        return advise(err, "Restart the agent.");
    }
    programs->sshd = *settings->sshd ? runnable(settings->sshd) : find_sshd(programs->agent);
    if (!programs->sshd) {
        error_set(err, ERROR_FAILED, "there is no sshd%s%s", *settings->sshd ? " at " : "",
                  settings->sshd);
        return advise(err,
                      "Install OpenSSH's server and turn its service off, or set sshd in "
                      "%s/" AGENT_SETTINGS_FILE ".",
                      settings->folder);
    }
    programs->sshd_session = find_helper(programs->sshd, "sshd-session");
    programs->sshd_auth = find_helper(programs->sshd, "sshd-auth");
    programs->sftp_server = find_helper(programs->sshd, "sftp-server");
    if (!programs->sftp_server)
        programs->sftp_server = find_helper(system_sshds[0], "sftp-server");
    return programs->sftp_server || lack(err, "sftp-server", "openssh-sftp-server");
}

void programs_free(struct programs *programs)
{
    string_release(&programs->bwrap);
    string_release(&programs->agent);
    string_release(&programs->sshd);
    string_release(&programs->sshd_session);
    string_release(&programs->sshd_auth);
    string_release(&programs->sftp_server);
}

struct lookup_result {
    struct agent_settings settings; /* a copy of those that the thread reads */
    struct programs programs;
    struct account account;
    struct error err;
};

static void find(void *data)
{
    struct lookup_result *result = data;
    if (programs_find(&result->programs, &result->settings, &result->err))
        kind_of(&result->settings)->find_account(&result->account, &result->settings, &result->err);
}

static void free_result(void *data)
{
    struct lookup_result *result = data;
    agent_settings_free(&result->settings);
    programs_free(&result->programs);
    account_free(&result->account);
    error_clear(&result->err);
    free(result);
}

static void on_found(void *context, void *data)
{
    struct lookup *lookup = context;
    lookup->result = data;
    lookup->progressed(lookup->context);
}

static void on_late(void *context)
{
    const struct lookup *lookup = context;
    lookup->progressed(lookup->context);
}

static void start(struct lookup *lookup, const struct agent_settings *settings)
{
    static const struct offload_work work = {find, free_result, on_found, on_late, LOOKUP_TIMEOUT};
    struct lookup_result *result = xcalloc(1, sizeof *result);
    result->settings = (struct agent_settings){.folder = xstrdup(settings->folder),
                                               .kind = xstrdup(settings->kind),
                                               .account = xstrdup(settings->account),
                                               .sshd = xstrdup(settings->sshd),
                                               .uid = settings->uid};
    offload_start(&lookup->finding, lookup->loop, &work, result, lookup);
}

enum progress lookup_advance(struct lookup *lookup, const struct agent_settings *settings,
                             struct programs *programs, struct account *account, struct error *err)
{
    struct lookup_result *result = lookup->result;
    if (result) {
        const bool found = result->err.code == ERROR_NONE;
        if (found) {
            *programs = result->programs;
            *account = result->account;
            result->programs = (struct programs){0};
            result->account = (struct account){0};
        } else {
            error_copy(err, &result->err);
        }
        lookup_cancel(lookup);
        return found ? PROGRESS_DONE : PROGRESS_FAILED;
    }
    if (!offload_running(&lookup->finding))
        start(lookup, settings);
    if (!lookup->finding.is_late)
        return PROGRESS_WAITING;
    error_set(err, ERROR_FAILED, "the look-up of the sandbox's account and programs does not end");
    error_set_next(err, "Check this machine's user database, and its mounts.");
    return PROGRESS_FAILED;
}

void lookup_cancel(struct lookup *lookup)
{
    offload_abandon(&lookup->finding);
    if (lookup->result)
        free_result(lookup->result);
    lookup->result = NULL;
}

#include "agent/sandbox/programs.h"

#include "agent/process/child.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

    /* A folder above the agent's may be one, such as /tmp, where anyone can leave a program. */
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

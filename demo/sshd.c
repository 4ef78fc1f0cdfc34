#include "demo/sshd.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/program.h"
#include "demo/spawn.h"
#include "demo/stop.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Where `make install` puts scripts/fetch-sshd.sh. In a checkout, `make demo` has run that. */
#define FETCHER "../libexec/sandbox-demo/fetch-sshd"
#define PATIENCE (60 * SECOND)

/* The folder above this program's may be one, such as /tmp, where anyone can leave a script. */
static bool came_with_this_program(const char *path)
{
    struct stat script;
    struct stat self;
    return *path == '/' && stat(path, &script) == 0 && stat("/proc/self/exe", &self) == 0 &&
           script.st_uid == self.st_uid;
}

static void await_or_end(pid_t child)
{
    for (const int64_t began = clock_steady(); !spawn_has_ended(child); poll(NULL, 0, 20)) {
        if (stop_requested() || clock_steady() - began > PATIENCE) {
            kill(-child, SIGTERM);
            spawn_end(child);
            return;
        }
    }
}

char *sshd_fetch(const char *folder)
{
    AUTO_FREE char *fetcher = program_sibling(FETCHER);
    if (!came_with_this_program(fetcher))
        return NULL;
    AUTO_FREE char *unpacked = path_join(folder, "openssh");
    AUTO_FREE char *sshd = path_join(unpacked, "usr/sbin/sshd");
    await_or_end(spawn(NULL, "", ARGV(fetcher, unpacked)));
    return realpath(sshd, NULL);
}

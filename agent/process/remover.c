#include "agent/process/remover.h"

#include "agent/process/child.h"
#include "agent/process/fd.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

/* The owner may have closed a folder even to themselves. Neither program follows a link. */
#define REMOVE "cd \"$0\" || exit; chmod -Rf u+rwX \"$@\"; exec rm -rf --one-file-system \"$@\""

static int reap(struct remover *remover)
{
    int status = -1;
    waitpid(remover->pid, &status, 0);
    remover->pid = 0;
    fd_drop(remover->loop, &remover->pidfd);
    return status;
}

static void on_end(void *context, UNUSED int fd, UNUSED short events)
{
    struct remover *remover = context;
    if (reap(remover) != 0)
        child_explain("deleting an ephemeral home", remover->output, &remover->failure);
    fd_close(&remover->output);
    remover->ended(remover->context);
}

void remover_start(struct remover *remover, const char *folder, const struct strlist *names)
{
    AUTO_FD int output = memfd_create("output", MFD_CLOEXEC);
    AUTO_STRLIST struct strlist argv = {0};
    ADD_WORDS(&argv, "/bin/sh", "-c", REMOVE, folder);
    for (size_t i = 0; i < names->count; i++)
        strlist_add(&argv, names->items[i]);
    error_clear(&remover->failure);
    const pid_t pid =
        child_start(&(struct child){&argv, output, output, output, .extra = -1, .enter = -1},
                    &remover->failure);
    if (pid < 0)
        return;
    remover->pid = pid;
    remover->pidfd = pidfd_open(pid, 0);
    if (remover->pidfd < 0) {
        error_set(&remover->failure, ERROR_FAILED, "cannot watch a process: %s", strerror(errno));
        child_kill(pid);
        reap(remover);
        return;
    }
    remover->output = fd_take(&output);
    loop_watch(remover->loop, remover->pidfd, POLLIN, on_end, remover);
}

void remover_close(struct remover *remover)
{
    if (remover->pid) {
        child_kill(remover->pid);
        reap(remover);
        fd_close(&remover->output);
    }
    error_clear(&remover->failure);
}

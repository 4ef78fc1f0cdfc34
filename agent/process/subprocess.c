#include "agent/process/subprocess.h"

#include "agent/process/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

/* chmod comes first, since the owner may have locked a folder. Neither program follows links. */
#define REMOVE "cd \"$0\" || exit; chmod -Rf u+rwX \"$@\"; exec rm -rf --one-file-system \"$@\""

static void release(struct subprocess *subprocess)
{
    subprocess->pid = 0;
    timer_stop(&subprocess->deadline);
    fd_drop(subprocess->loop, &subprocess->process);
    fd_close(&subprocess->output);
}

void subprocess_cancel(struct subprocess *subprocess)
{
    if (!subprocess->pid)
        return;
    child_abandon(subprocess->loop, subprocess->pid);
    release(subprocess);
}

static void on_end(void *context, UNUSED int fd, UNUSED short events)
{
    struct subprocess *subprocess = context;
    AUTO_ERROR struct error err = {0};
    int status = -1;
    waitpid(subprocess->pid, &status, 0);
    if (status != 0)
        child_explain(subprocess->name, subprocess->output, &err);
    release(subprocess);
    subprocess->done(subprocess->context, status == 0 ? NULL : &err);
}

static void on_deadline(void *context)
{
    struct subprocess *subprocess = context;
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_FAILED, "%s did not finish within %s", subprocess->name,
              clock_span_words(SUBPROCESS_TIMEOUT).text);
    subprocess_cancel(subprocess);
    subprocess->done(subprocess->context, &err);
}

bool subprocess_start(struct subprocess *subprocess, const char *name, const struct strlist *argv,
                      int enter, const struct descriptors *more, struct error *err)
{
    AUTO_FD int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    AUTO_FD int output = memfd_create("output", MFD_CLOEXEC);
    if (nothing < 0 || output < 0)
        return fail(err, ERROR_FAILED, "cannot run %s: %s", name, strerror(errno));
    const pid_t pid =
        child_start(&(struct child){argv, nothing, output, output, .extra = -1, enter, more}, err);
    if (pid < 0)
        return false;
    subprocess->process = pidfd_open(pid, 0);
    if (subprocess->process < 0) {
        error_set(err, ERROR_FAILED, "cannot watch %s: %s", name, strerror(errno));
        child_abandon(subprocess->loop, pid);
        return false;
    }
    subprocess->pid = pid;
    subprocess->name = name;
    subprocess->output = fd_take(&output);
    subprocess->deadline = (struct timer){.fire = on_deadline, .context = subprocess};
    timer_start(subprocess->loop, &subprocess->deadline, SUBPROCESS_TIMEOUT);
    loop_watch(subprocess->loop, subprocess->process, POLLIN, on_end, subprocess);
    return true;
}

bool subprocess_start_removal(struct subprocess *subprocess, const char *folder,
                              const struct strlist *names, struct error *err)
{
    AUTO_STRLIST struct strlist argv = {0};
    ADD_WORDS(&argv, "/bin/sh", "-c", REMOVE, folder);
    for (size_t i = 0; i < names->count; i++)
        strlist_add(&argv, names->items[i]);
    if (!subprocess_start(subprocess, "deleting an ephemeral home", &argv, -1, NULL, err))
        return false;
    timer_stop(&subprocess->deadline);
    return true;
}

static void keep_failure(void *context, const struct error *failure)
{
    if (failure)
        error_copy(context, failure);
}

bool subprocess_run(const struct strlist *argv, struct error *err)
{
    struct subprocess subprocess = {loop_new(), keep_failure, .context = err};
    subprocess_start(&subprocess, argv->items[0], argv, -1, NULL, err);
    while (subprocess.pid)
        loop_turn(subprocess.loop);
    loop_free(subprocess.loop);
    return err->code == ERROR_NONE;
}

#include "agent/process/child.h"

#include "agent/process/fd.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

enum {
    EXTRA_FD = 3,
    FIRST_SPARE_FD = CHILD_FIRST_MORE_FD + CHILD_MOST_MORE,
};

void argv_add_words(struct strlist *argv, const char *const *words)
{
    for (; *words; words++)
        strlist_add(argv, *words);
}

/* libcurl may have started a thread, so a forked child makes only async-signal-safe calls. */
static _Noreturn void exit_with_error(const char *action)
{
    const char *const parts[] = {"cannot ", action, ": ", strerrordesc_np(errno)};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    _exit(127);
}

/* Call it first: until then, the child keeps open any connection that the agent closes. */
static void keep_only_own_descriptors(const struct child *child)
{
    int fds[FIRST_SPARE_FD] = {child->input, child->output, child->errors,
                               child->enter >= 0 ? child->enter : child->extra};
    int count = CHILD_FIRST_MORE_FD;
    for (size_t i = 0; child->more && i < child->more->count; i++)
        fds[count++] = child->more->items[i];
    for (int i = 0; i < count; i++)
        if (fds[i] >= 0 && (fds[i] = fcntl(fds[i], F_DUPFD, FIRST_SPARE_FD)) < 0)
            exit_with_error("pass on a descriptor");
    for (int i = 0; i < count; i++)
        if (fds[i] < 0)
            close(i);
        else if (dup2(fds[i], i) < 0)
            exit_with_error("pass on a descriptor");
    if (close_range((unsigned)count, ~0U, 0) != 0)
        exit_with_error("close descriptors");
}

static _Noreturn void become(const struct child *child, const struct strlist *members)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    keep_only_own_descriptors(child);
    sigset_t none;
    sigemptyset(&none);
    umask(022);
    if (sigprocmask(SIG_SETMASK, &none, NULL) != 0 || setsid() < 0 || chdir("/") != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        exit_with_error("leave the agent's session");
    for (size_t i = 0; i < members->count; i++) {
        const int fd = open(members->items[i], O_WRONLY | O_CLOEXEC);
        if (fd < 0 || write(fd, "0", 1) != 1)
            exit_with_error("join the cgroup");
    }
    if (child->enter >= 0 &&
        (setns(EXTRA_FD, CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS) != 0 ||
         close(EXTRA_FD) != 0))
        exit_with_error("enter the sandbox");
    char *const environment[] = {"PATH=" USUAL_PATH, NULL};
    execve(child->argv->items[0], child->argv->items, environment);
    exit_with_error("run the program");
}

pid_t child_start(const struct child *child, struct error *err)
{
    AUTO_STRLIST struct strlist members = {0};
    for (size_t i = 0; child->cgroups && i < child->cgroups->count; i++)
        strlist_own(&members, path_join(child->cgroups->items[i], "cgroup.procs"));

    /* Only a new process can enter a PID namespace, so the parent calls setns around the fork. */
    AUTO_FD int own = child->enter >= 0 ? open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC) : -1;
    if (child->enter >= 0 && (own < 0 || setns(child->enter, CLONE_NEWPID) != 0)) {
        error_set(err, ERROR_FAILED, "cannot enter the sandbox: %s", strerror(errno));
        return -1;
    }
    const pid_t pid = fork();
    if (pid == 0)
        become(child, &members);
    if (pid < 0)
        error_set(err, ERROR_FAILED, "cannot start a process: %s", strerror(errno));
    if (own >= 0 && setns(own, CLONE_NEWPID) != 0)
        fatal("cannot return from the sandbox's PID namespace: %s", strerror(errno));
    return pid;
}

void child_kill(pid_t pid)
{
    /* The child comes first, because it may not have called setsid yet. */
    kill(pid, SIGKILL);
    kill(-pid, SIGKILL);
}

static void reap(void *context, int process, UNUSED short events)
{
    waitid(P_PIDFD, (id_t)process, &(siginfo_t){0}, WEXITED | WNOHANG);
    fd_drop(context, &process);
}

void child_reap_later(struct loop *loop, pid_t pid)
{
    const int process = pidfd_open(pid, 0);
    if (process >= 0)
        loop_watch(loop, process, POLLIN, reap, loop);
}

void child_abandon(struct loop *loop, pid_t pid)
{
    child_kill(pid);
    child_reap_later(loop, pid);
}

void child_explain(const char *program, int output, struct error *err)
{
    AUTO_FREE char *written = fd_read_all(output);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, written, "\r\n");
    AUTO_FREE char *said = strlist_join(&lines, "; ");
    error_set(err, ERROR_FAILED, "%s failed%s%s", program, *said ? ": " : "", said);
}

char *child_find(const char *name)
{
    const char *path = getenv("PATH");
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, path ? path : USUAL_PATH, ":");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *candidate = path_join(folders.items[i], name);
        if (*candidate == '/' && file_is_ordinary(candidate) && access(candidate, X_OK) == 0)
            return string_take(&candidate);
    }
    return NULL;
}

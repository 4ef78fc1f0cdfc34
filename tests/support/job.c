#include "tests/support/job.h"

#include "tests/support/test.h"

#include <grp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 127
};

static bool become(uid_t uid)
{
    return uid == 0 || (setgroups(0, NULL) == 0 && setgid(uid) == 0 && setuid(uid) == 0);
}

/* A change of user forgets the signal for a parent's death, so that is asked for afterwards. */
static _Noreturn void run_job(char *const *argv, char *const *environment, uid_t uid)
{
    static const int usual[] = {SIGHUP, SIGINT, SIGPIPE, SIGTSTP, SIGTTOU};
    signal(SIGTTOU, SIG_IGN);
    if (setpgid(0, 0) != 0 || tcsetpgrp(STDIN_FILENO, getpid()) != 0 || !become(uid) ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        _exit(CANNOT_RUN);
    for (size_t i = 0; i < COUNT(usual); i++)
        signal(usual[i], SIG_DFL);
    execve(argv[0], argv, environment);
    _exit(CANNOT_RUN);
}

static _Noreturn void watch_job(pid_t pid, struct job_state *state)
{
    int status = 0;
    state->pid = pid;
    while (waitpid(pid, &status, WUNTRACED | WCONTINUED) == pid &&
           (WIFSTOPPED(status) || WIFCONTINUED(status)))
        state->stopped = WIFSTOPPED(status);
    state->pid = 0;
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* The shell never execs, so it has to close what it inherited: a pty or a relay's socket would
 * otherwise stay open after the test has closed it. */
static bool take_terminal(int tty, int errors)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && setsid() > 0 && ioctl(tty, TIOCSCTTY, 0) == 0 &&
           signal(SIGHUP, SIG_IGN) != SIG_ERR && dup2(tty, STDIN_FILENO) >= 0 &&
           dup2(tty, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0 &&
           (closefrom(STDERR_FILENO + 1), true);
}

struct job job_start(int tty, char *const *argv, char *const *environment, uid_t uid)
{
    struct job job = {
        {.out = "",
         .err = "",
         .files = {memfd_create("test", MFD_CLOEXEC), memfd_create("test", MFD_CLOEXEC)}},
        mmap(NULL, sizeof *job.state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    assert_true(job.state != MAP_FAILED);

    job.shell.pid = fork();
    assert_true(job.shell.pid >= 0);
    if (job.shell.pid == 0) {
        const pid_t pid = take_terminal(tty, job.shell.files[1]) ? fork() : -1;
        if (pid < 0)
            _exit(CANNOT_RUN);
        if (pid == 0)
            run_job(argv, environment, uid);
        watch_job(pid, job.state);
    }
    WAIT_UNTIL(job.state->pid || process_has_ended(&job.shell));
    return job;
}

void job_signal(const struct job *job, int number)
{
    const pid_t pid = job->state->pid;
    if (pid > 0)
        kill(pid, number);
}

void job_free(struct job *job)
{
    process_free(&job->shell);
    munmap(job->state, sizeof *job->state);
}

/* A program as the foreground job of a terminal. Its parent stands in for a shell: without one in
 * its session the job would be orphaned, and the system would ignore its attempts to stop. */
#pragma once

#include "tests/support/process.h"

#include <stdatomic.h>

/* Kept up to date by the shell. */
struct job_state {
    _Atomic pid_t pid; /* 0 before the start and after the end */
    atomic_bool stopped;
};

struct job {
    struct process shell; /* has the job's exit code and standard error */
    struct job_state *state;
};

/* `tty` is the program's side of a pty. A uid of 0 leaves the user as it is. */
struct job job_start(int tty, char *const *argv, char *const *environment, uid_t uid);
void job_signal(const struct job *job, int number);
void job_free(struct job *job);

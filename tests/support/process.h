/* Running real programs. A child has a private home and none of the caller's settings, dies with
 * the test program, and fails the test if a sanitizer reports anything. */
#pragma once

#include "base/buf.h"
#include "base/strlist.h"

#include <sys/types.h>

#define AUTO_PROCESS AUTO(process_free)

/* A list of texts, ended by NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs a command line to its end. */
#define RUN(...) process_run((struct launch){.argv = WORDS(__VA_ARGS__)})

struct launch {
    const char *const *argv;        /* sandbox-* come from $SANDBOX_TEST_BIN, others from $PATH */
    const char *input;              /* optional: all of standard input */
    const char *const *environment; /* optional: NAME=value, outranking the usual ones */
};

struct process {
    pid_t pid;       /* 0 once it has been reaped */
    int exit_code;   /* then this is set: 128 plus the signal, if one ended it */
    const char *out; /* what it had written when last looked at; never NULL */
    const char *err;
    struct buf written[2];
    int files[2];
};

/* Hold either result in an AUTO_PROCESS variable. */
struct process process_run(struct launch launch);
struct process process_start(struct launch launch);

/* Brings `out` and `err` up to date, and reaps the process if it has ended. */
bool process_has_ended(struct process *process);

/* Waits for the text on either stream, and fails if the process ends without it. */
void process_wait_for(struct process *process, const char *text);
void process_signal(const struct process *process, int number);

/* Waits for the end and returns the exit code. */
int process_wait(struct process *process);

/* Kills the process if it still runs. */
void process_free(struct process *process);

/* For a test that starts a child by itself, such as on a terminal. The caller frees the results. */
char *process_path(const char *program);
struct strlist process_environment(const char *const *extra);

/* Copies the programs whose names start so to FOLDER/bin, and the fetched sshd with them, for a
 * user who may be unable to reach the build. */
void programs_copy(const char *prefix, const char *folder);

/* Every child's $HOME. The caller frees the result. */
char *process_home(void);

/* What a child exits with after a sanitizer's report. */
enum {
    SANITIZER_EXIT_CODE = 99
};

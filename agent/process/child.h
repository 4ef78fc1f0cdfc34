/* Starting programs. A child leads a session of its own, and inherits nothing but what is named. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "base/strlist.h"

#include <sys/types.h>

/* Where a child finds its `extra` descriptor. */
#define CHILD_EXTRA_FD "3"

/* A child finds its `more` descriptors at consecutive numbers from CHILD_FIRST_MORE_FD. */
enum {
    CHILD_FIRST_MORE_FD = 4,
    CHILD_MOST_MORE = 16,
};

struct descriptors {
    int items[CHILD_MOST_MORE];
    size_t count;
};

struct child {
    const struct strlist *argv; /* begins with an absolute path */
    int input, output, errors;
    int extra; /* or -1 */
    int enter; /* or -1: the pidfd of a process in whose namespaces it is to run */
    const struct descriptors *more; /* optional */
    const struct strlist *cgroups; /* optional: the cgroups that it joins before the program runs */
};

#define ADD_WORDS(argv, ...) argv_add_words(argv, (const char *const[]){__VA_ARGS__, NULL})

void argv_add_words(struct strlist *argv, const char *const *words);

/* Returns the process id, or -1. What goes wrong after the fork is written to `errors`. */
pid_t child_start(const struct child *child, struct error *err);

/* Kills the child, which must not have been reaped, and its POSIX process group. */
void child_kill(pid_t pid);

/* Reaps the child from the loop, whenever it ends. */
void child_reap_later(struct loop *loop, pid_t pid);

/* Kills the child without waiting for it: one that is stuck in the kernel may take long to end. */
void child_abandon(struct loop *loop, pid_t pid);

/* Sets the error from what a program wrote to that file before it failed. */
void child_explain(const char *program, int output, struct error *err);

/* The program's absolute path, from the PATH, or NULL. The caller frees it. */
char *child_find(const char *name);

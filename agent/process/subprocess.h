/* Running a short outside program, such as nft, without making the agent's loop wait for it. */
#pragma once

#include "agent/process/child.h"
#include "base/clock.h"

/* A program that takes longer is killed, and has failed. */
#define SUBPROCESS_TIMEOUT (20 * SECOND)

/* The caller sets the first three. */
struct subprocess {
    struct loop *loop;
    void (*done)(void *context, const struct error *failure); /* NULL for success */
    void *context;

    pid_t pid; /* 0 unless it runs, and the rest is then not set */
    const char *name;
    int process, output;
    struct timer deadline;
};

/* `name` is for messages, and must outlast the run. `enter` and `more` are as for a child. Unless
 * this fails or the run is cancelled, `done` follows from the loop. */
bool subprocess_start(struct subprocess *subprocess, const char *name, const struct strlist *argv,
                      int enter, const struct descriptors *more, struct error *err);

/* Starts to delete those entries of the folder. It has no timeout, since a home may be large. */
bool subprocess_start_removal(struct subprocess *subprocess, const char *folder,
                              const struct strlist *names, struct error *err);

/* Kills it, if it runs. */
void subprocess_cancel(struct subprocess *subprocess);

/* Runs one to its end, for commands that have no loop to keep going. */
bool subprocess_run(const struct strlist *argv, struct error *err);

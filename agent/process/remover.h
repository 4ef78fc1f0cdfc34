/* Deletes folders in a child process, since a large one would hold up the loop and any cut. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "base/strlist.h"

#include <sys/types.h>

/* The caller sets the first three. */
struct remover {
    struct loop *loop;
    void (*ended)(void *context); /* `failure` then says whether it worked */
    void *context;

    pid_t pid; /* 0 unless it runs */
    int pidfd, output;
    struct error failure;
};

/* Deletes those entries of the folder. If it cannot start, it sets `failure` at once. */
void remover_start(struct remover *remover, const char *folder, const struct strlist *names);
void remover_close(struct remover *remover);

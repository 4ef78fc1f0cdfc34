/* A cell holds every process that one connection ever started, in a cgroup or a PID namespace. It
 * lasts as long as any of them does, and a record on disk lets a later agent find it. */
#pragma once

#include "agent/process/child.h"
#include "agent/process/init.h"
#include "base/error.h"
#include "base/loop.h"
#include "base/strlist.h"

struct cell {
    struct cells *cells;
    char *id;     /* the session's */
    char *device; /* NULL until the login is known */
    char *cgroup; /* NULL if a PID namespace holds it */
    int events;   /* of the cgroup */
    struct init init;
    int info;     /* where bwrap names the init, until that has been read */
    pid_t leader; /* the agent's child; 0 once it has been reaped */
    int leader_fd;
    int door; /* to the outlet, if the cell has a network of its own */
    bool dying;

    /* While this is set the cell stays, even empty. It runs once, when the leader has ended. */
    void (*leader_ended)(void *context);
    void *context;
    struct cell *next;
};

struct cells {
    struct loop *loop;
    char *folder;
    char *boot;
    struct cell *first;
    struct timer retry;
    void (*emptied)(void *context); /* a cell has gone; it must not touch any cell */
    void *context;
};

struct cell_launch {
    const char *id;
    const struct strlist *argv; /* unless it enters, bwrap, which may write to CHILD_EXTRA_FD */
    int input, output, errors;
    int enter;                 /* as for a child */
    const char *parent_cgroup; /* NULL if the command makes a PID namespace */
    bool has_init;
    const struct descriptors *more;
    const struct strlist *other_cgroups; /* optional: joined as well as its own */
};

/* Takes over the cells that earlier agents left. The caller has set loop, emptied and context. */
bool cells_open(struct cells *cells, const char *agent_folder, struct error *err);

/* Leaves the processes running. */
void cells_close(struct cells *cells);

struct cell *cells_find(const struct cells *cells, const char *id);
bool cells_are_dying(const struct cells *cells);

/* If this fails, no byte may reach the command; whatever was started is killed. */
struct cell *cell_start(struct cells *cells, const struct cell_launch *launch, struct error *err);

/* Call it once the command has shown life, and before anything is sent to it. */
bool cell_secure(struct cell *cell, struct error *err);

bool cell_assign(struct cell *cell, const char *device, struct error *err);

/* Lets the cell go once it is empty. It is never freed before the loop's next turn. */
void cell_release(struct cell *cell);

/* Returns how many processes it held; 0 if it was dying already. */
int64_t cell_kill(struct cell *cell);

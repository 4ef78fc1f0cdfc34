/* A vm's work outside its process groups: processes of the account that a service started, and the
 * lingering, crontab and at jobs that would start more. Nothing tells which laptop is behind any of
 * it, so every cut and every stop ends it all. The search runs on a thread. */
#pragma once

#include "agent/process/offload.h"
#include "agent/settings.h"

#include <sys/types.h>

/* The caller sets the first four. */
struct sweeper {
    struct loop *loop;
    const struct agent_settings *settings;
    void (*ended)(void *context); /* `awaited` has become false */
    void *context;

    uid_t uid;    /* 0 if there is no account whose work is to be ended */
    bool awaited; /* some may live, so neither a cut nor a stop may be confirmed */
    bool again;   /* asked for since the present search began */
    char *cgroup;
    struct offload search;
    struct timer retry;
};

/* Nothing is ended for a container, for an agent without root, whose account is its user's own, or
 * for the user nobody, which the machine's own services run as. */
void sweeper_set_account(struct sweeper *sweeper, uid_t uid);

/* Ends them, and sets `awaited` until that is done. `cgroup` is the parent of the process groups'
 * cgroups, or NULL. */
void sweeper_run(struct sweeper *sweeper, const char *cgroup);

/* The same for a sandbox that has stopped already. It sets `awaited` only if some will not end. */
void sweeper_recheck(struct sweeper *sweeper, const char *cgroup);

void sweeper_close(struct sweeper *sweeper);

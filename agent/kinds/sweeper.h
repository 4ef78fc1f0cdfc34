/* The sweeper ends a vm account's unmanaged work: processes that a service started outside any
 * session, and the systemd lingering, crontab and at jobs that would start more. None of it can be
 * traced to a laptop, so every cut and every stop ends all of it. The search runs on a thread. */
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
    bool awaited; /* work may be left, so no cut or stop may be confirmed */
    bool again;   /* another search was requested during the present one */
    char *cgroup;
    struct offload search;
    struct timer retry;
};

/* Nothing is swept without root, where the account is the agent's own, or for the user nobody,
 * which the machine's services run as. */
void sweeper_set_account(struct sweeper *sweeper, uid_t uid);

/* Starts a sweep, and sets `awaited` until it is done. `cgroup` is the parent of the sessions'
 * cgroups, or NULL. */
void sweeper_run(struct sweeper *sweeper, const char *cgroup);

/* Sweeps a sandbox that has stopped already. It sets `awaited` only if the sweep fails. */
void sweeper_recheck(struct sweeper *sweeper, const char *cgroup);

void sweeper_close(struct sweeper *sweeper);

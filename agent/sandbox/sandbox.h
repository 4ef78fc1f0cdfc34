/* The place where sshd runs. With cgroups, a container is made once and each connection enters it.
 * Otherwise each connection gets namespaces of its own around the same files. */
#pragma once

#include "agent/egress/proxy.h"
#include "agent/folders/folders.h"
#include "agent/kinds/firewall.h"
#include "agent/kinds/sweeper.h"
#include "agent/portal/desired_state.h"
#include "agent/process/group.h"
#include "agent/sandbox/account.h"
#include "agent/sandbox/claude.h"
#include "agent/sandbox/lifecycle.h"
#include "agent/sandbox/limits.h"
#include "agent/sandbox/lookup.h"
#include "agent/sandbox/meter.h"

/* What entry.c keeps while it makes a container and tries sshd. */
struct startup {
    char
        *infra; /* the id of a infra process that has yet to show life; the next three are for it */
    int ready, errors;
    struct timer deadline;
    bool has_new_infra; /* in which sshd has yet to run */
    struct subprocess trial;
    bool sshd_runs;
    struct error failure;
};

/* The caller sets the first eight, as their headers say, and `proxy socket` to -1. */
struct sandbox {
    const struct agent_settings *settings;
    struct process_groups groups;
    struct proxy proxy;
    struct lifecycle lifecycle;
    struct meter meter;
    bool ephemeral; /* the agent is: a container then ends with it, even if it is killed */
    void (*progressed)(void *context); /* something that was waited for has happened */
    void *context;

    int proxy_socket; /* of a vm; a container's are its process groups' */
    uint16_t proxy_port;
    bool is_set_up; /* the account and the programs */
    bool stopped;   /* nothing has been started since sandbox_stop */
    bool fenced;    /* by the firewall, when it was last looked at */
    struct account account;
    struct programs programs;
    struct limits limits;
    struct lookup lookup;
    struct folders folders;
    struct claude_credentials credentials;
    struct startup startup;
    struct firewall firewall;
    struct sweeper sweeper;
    json_t *notes; /* what Claude Code lacks */
};

/* Takes over what earlier agents left. */
bool sandbox_open(struct sandbox *sandbox, struct error *err);

/* Raises a vm's firewall without waiting for desired state. The id must outlast the sandbox. */
void sandbox_fence(struct sandbox *sandbox, const char *vm);

/* Starts the sandbox, unless it runs, and brings all of it up to date, as far as that can be done
 * without waiting. Nobody may be admitted unless it is done. */
enum progress sandbox_prepare(struct sandbox *sandbox, const struct desired_state *desired,
                              struct error *err);

/* True if it has other folders than the desired state say. They change once it is idle. */
bool sandbox_has_old_folders(const struct sandbox *sandbox, const struct desired_state *desired);

/* True if the desired state take a connected folder away, or make it read-only. Its programs must
 * end. */
bool sandbox_loses_folder(const struct sandbox *sandbox, const struct desired_state *desired);

/* Kills every program, and leaves the sandbox's files and its life as they are. */
void sandbox_kill_programs(struct sandbox *sandbox);

/* Kills all that the device ever started, and returns how many processes its process groups held. A
 * vm's strays are ended too. */
int64_t sandbox_kill_device(struct sandbox *sandbox, const char *device);

/* Kills everything. It is done when the sandbox is empty. */
void sandbox_stop(struct sandbox *sandbox);

/* True if there is no process group, and no stray is still being ended. */
bool sandbox_is_empty(const struct sandbox *sandbox);

/* True if no session has left a process. */
bool sandbox_is_idle(const struct sandbox *sandbox);

/* For a sandbox that will not run again: removes its firewall, if it is empty, and waits for that.
 */
void sandbox_unfence(struct sandbox *sandbox);

/* Leaves the firewall in place, and any processes running with their limits. */
void sandbox_close(struct sandbox *sandbox, const char *vm);

/* The place where sshd and its sessions run: what all kinds of sandbox have in common. */
#pragma once

#include "agent/egress/proxy.h"
#include "agent/kinds/kind.h"
#include "agent/portal/desired_state.h"
#include "agent/process/group.h"
#include "agent/process/subprocess.h"
#include "agent/sandbox/account.h"
#include "agent/sandbox/claude.h"
#include "agent/sandbox/lifecycle.h"
#include "agent/sandbox/limits.h"
#include "agent/sandbox/lookup.h"
#include "agent/sandbox/meter.h"

#define AUTO_ENTRY AUTO(entry_free)

/* How to run a program inside the sandbox. */
struct entry {
    struct strlist argv; /* the start of the command line, to which the program is added */
    int enter;           /* the pidfd of a process whose namespaces it joins, or -1 */
    struct descriptors folders;
};

/* The caller sets the first eight, as their headers say. */
struct sandbox {
    const struct agent_settings *settings;
    struct process_groups groups;
    struct egress_proxy proxy;
    struct lifecycle lifecycle;
    struct meter meter;
    bool ephemeral; /* the agent runs with --ephemeral, so the sandbox must not outlive it */
    void (*progressed)(void *context); /* something that a step was waiting for has happened */
    void *context;

    const struct kind *kind;
    void *kind_state;
    uint16_t proxy_port;
    bool is_prepared; /* the kind's `prepare` is done, so `account` and `programs` are set */
    bool sshd_works;  /* the latest test of sshd passed */
    bool stopped;     /* nothing has been started since sandbox_stop */
    struct account account;
    struct programs programs;
    struct limits limits;
    struct lookup lookup;
    struct claude_credentials credentials;
    struct subprocess sshd_test;
    struct error start_failure; /* from a step that ended in a callback */
    json_t *notes;              /* what Claude Code lacks */
};

/* Takes over what earlier agents left. */
bool sandbox_open(struct sandbox *sandbox, struct error *err);

/* Sets up what must not wait for the portal, such as a firewall. `vm` must outlast the sandbox. */
void sandbox_restore(struct sandbox *sandbox, const char *vm);

/* Starts the sandbox unless it runs, and brings it up to date, as far as that is possible without
 * waiting. No connection may be admitted unless the result is PROGRESS_DONE. */
enum progress sandbox_prepare(struct sandbox *sandbox, const struct desired_state *desired,
                              struct error *err);

/* True if what sessions enter has ended, so that sandbox_prepare must run again. */
bool sandbox_needs_restart(const struct sandbox *sandbox);

/* True if its connected folders differ from the desired ones. They change once it is idle. */
bool sandbox_has_old_folders(const struct sandbox *sandbox, const struct desired_state *desired);

/* True if a connected folder is to be removed or made read-only. All programs must then end. */
bool sandbox_loses_folder(const struct sandbox *sandbox, const struct desired_state *desired);

/* Starts an sshd that speaks SSH on the socket `talk`, and logs to the socket `log`. */
struct process_group *sandbox_start_sshd(struct sandbox *sandbox, const char *session, int talk,
                                         int log, struct error *err);

/* Records a new process group, so that any later agent can kill it, and lets the kind finish it.
 * Call it after the program's first output, and before sending it any input. */
bool sandbox_register(struct sandbox *sandbox, struct process_group *group, struct error *err);

/* Passes a renewed lease to the kind. The egress proxy is given it separately. */
void sandbox_set_lease(struct sandbox *sandbox, const struct lease *lease);

/* Kills every program, and leaves the sandbox's files and its lifecycle as they are. */
void sandbox_kill_programs(struct sandbox *sandbox);

/* Kills all that the device ever started. Returns how many processes were in its groups. */
int64_t sandbox_kill_device(struct sandbox *sandbox, const char *device);

/* Starts to kill everything. That is complete when the sandbox is empty. */
void sandbox_stop(struct sandbox *sandbox);

/* True while work outside the process groups is being ended. Nothing may be confirmed meanwhile. */
bool sandbox_is_ending_work(const struct sandbox *sandbox);

/* True if no process group and no other work is left. */
bool sandbox_is_empty(const struct sandbox *sandbox);

/* True if no session has a process left. */
bool sandbox_is_idle(const struct sandbox *sandbox);

/* For a sandbox that will not run again: undoes sandbox_restore if it is empty. It may block. */
void sandbox_decommission(struct sandbox *sandbox);

/* Leaves any firewall in place, and any processes running with their limits. */
void sandbox_close(struct sandbox *sandbox, const char *vm);

/* The rest is for the kinds. */

/* Creates the cgroups where that is possible, and finds the account and the programs. */
enum progress sandbox_look_up(struct sandbox *sandbox, const char *vm, struct error *err);

/* The `measure` of a kind whose processes and files the agent can see. */
void sandbox_measure_groups(struct sandbox *sandbox);

void entry_free(struct entry *entry);

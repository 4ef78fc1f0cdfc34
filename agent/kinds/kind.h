/* The operations in which the kinds of sandbox differ. Code outside agent/kinds/ calls these, and
 * never asks which kind it has. To add a kind, fill in a struct kind and list it in kind.c. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/strlist.h"

#define DEFAULT_KIND "container"

struct account;
struct agent_settings;
struct entry;
struct lease;
struct process_group;
struct sandbox;

/* The result of a step that the agent's loop does not wait for. */
enum progress {
    PROGRESS_FAILED,
    PROGRESS_WAITING, /* call the step again after its callback has run */
    PROGRESS_DONE,
};

/* What a running sandbox is isolated from. */
struct isolation {
    bool files, processes, network;
    struct strlist gaps; /* sentences that say where this machine falls short of that */
};

/* Operations marked as optional may be NULL. */
struct kind {
    const char *name; /* in agent.conf and the API */
    bool can_be_ephemeral;
    bool can_reach_metadata_server;

    /* Settings and commands. These need no sandbox. */

    /* Fails for a setting that does not suit the kind, and sets *blamed to the keys involved. */
    bool (*check_settings)(const struct agent_settings *settings, const char **blamed,
                           struct error *err);

    /* Chooses the account for `sandbox-agent join`, and puts it in the settings. */
    bool (*choose_account)(struct agent_settings *settings, struct error *err);

    /* Finds the account that sessions run as, which is never root. It may block, so the agent calls
     * it on a thread. Call account_free whatever the result. */
    bool (*find_account)(struct account *account, const struct agent_settings *settings,
                         struct error *err);

    /* Returns {memory_mb, disk_mb} for a machine of that size. The caller owns it. */
    json_t *(*default_limits)(int64_t memory_mb, int64_t disk_mb);

    /* Carries out `sandbox-agent firewall`, and prints the result. */
    bool (*firewall_command)(const struct agent_settings *settings, bool remove, struct error *err);

    /* The agent's start and exit. */

    /* These two create and free sandbox->kind_state. Closing leaves processes running. */
    void (*open)(struct sandbox *sandbox);
    void (*close)(struct sandbox *sandbox);

    /* Optional. Sets up what must be in force before the portal has answered. */
    void (*restore)(struct sandbox *sandbox, const char *vm);

    /* Optional. Undoes `restore`, for an empty sandbox that will not run again. It may block. */
    void (*decommission)(struct sandbox *sandbox);

    /* Starting, in this order. The steps that return progress are called again after a wait. */

    /* Calls sandbox_look_up, writes the account's files, and sets sandbox->proxy_port. */
    enum progress (*prepare)(struct sandbox *sandbox, const char *vm, struct error *err);

    /* Optional. Makes the egress proxy the only way out, before anything is started. */
    enum progress (*restrict_network)(struct sandbox *sandbox, struct error *err);

    /* Gives an egress proxy that has just started the sockets on which it is to listen. */
    bool (*connect_proxy)(struct sandbox *sandbox, struct error *err);

    /* Optional. Starts what sessions enter. If it replaces that, it clears sandbox->sshd_works. */
    enum progress (*start)(struct sandbox *sandbox, struct error *err);

    /* Optional. Abandons a start that is under way, so that the next one begins afresh. */
    void (*cancel_start)(struct sandbox *sandbox);

    /* Running. */

    /* Fills in how to run a program inside the sandbox. */
    bool (*enter)(struct sandbox *sandbox, struct entry *entry, struct error *err);

    /* Optional. Finishes setting up a process group, before any input reaches its program. */
    bool (*attach)(struct sandbox *sandbox, struct process_group *group, struct error *err);

    /* Optional. True if what `start` made has ended, and must be made again. */
    bool (*needs_restart)(const struct sandbox *sandbox);

    /* Optional. Enforces a renewed lease on any traffic that bypasses the egress proxy. */
    void (*set_lease)(struct sandbox *sandbox, const struct lease *lease);

    /* Starts to keep sandbox->meter.gauges up to date, unless that is being done already. */
    void (*measure)(struct sandbox *sandbox);

    /* Fills in a zeroed struct. It claims only what is in force. */
    void (*report_isolation)(const struct sandbox *sandbox, struct isolation *isolation);

    /* Ending work. The caller has killed the process groups, so these optional operations deal only
     * with work outside them. No cut or stop is confirmed while `is_ending_work` is true. */

    void (*end_device_work)(struct sandbox *sandbox, const char *device);
    void (*stop)(struct sandbox *sandbox);
    bool (*is_ending_work)(const struct sandbox *sandbox);
};

/* Fails unless a kind has that name. */
bool kind_check_name(const char *name, struct error *err);

/* The settings must have been loaded, which checks the name. */
const struct kind *kind_of(const struct agent_settings *settings);

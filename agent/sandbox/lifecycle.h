/* A lifecycle is one run of a sandbox, from a start to a stop. While the sandbox has processes, its
 * lifecycle continues across restarts of the agent. */
#pragma once

#include "agent/portal/desired_state.h"
#include "agent/process/subprocess.h"
#include "agent/settings.h"
#include "api/model/set_aside.h"

/* The caller sets the first four. */
struct lifecycle {
    struct loop *loop;
    const struct agent_settings *settings;
    void (*ended)(void *context); /* an ephemeral home is gone, or wiping it has failed */
    void *context;

    /* The contents of life.json, or NULL between lifecycles. It has `boot`, `number`, `started` and
     * `ephemeral`. `folders` lists the folders to connect, and `connected` the outcome for each.
     * `epoch`, `witnessed` and `concerns` are the portal's at the start. `ended`, and perhaps
     * `set_aside`, are added at the end. */
    json_t *record;
    bool unsaved;
    struct subprocess wiper;
    struct error failure; /* of wiping the home, or of setting it aside */
};

/* Loads the lifecycle that an earlier agent left. */
void lifecycle_open(struct lifecycle *lifecycle);
void lifecycle_close(struct lifecycle *lifecycle);

/* True if the lifecycle must end before the sandbox may run in this desired state. */
bool lifecycle_is_over(const struct lifecycle *lifecycle, const struct desired_state *desired,
                       const char *boot);

/* Begins a lifecycle, unless one is under way. */
bool lifecycle_begin(struct lifecycle *lifecycle, const struct desired_state *desired,
                     const char *boot, struct error *err);

/* Sets a member of the record, and takes the reference. */
bool lifecycle_set(struct lifecycle *lifecycle, const char *key, json_t *value, struct error *err);

/* Returns why an ephemeral home must be kept if the lifecycle ends now. The home is wiped only if
 * its owner or idleness stopped the sandbox, and no block or alert has concerned the owner since
 * the start. */
enum set_aside_cause lifecycle_set_aside_cause(const struct lifecycle *lifecycle,
                                               const struct desired_state *desired,
                                               const char *boot);

/* Call it only when no process is left. False until an ephemeral home is wiped or set aside. */
bool lifecycle_end(struct lifecycle *lifecycle, enum set_aside_cause cause);

/* For an agent that stops with no process left. An ephemeral home stays for the next agent. */
void lifecycle_leave(struct lifecycle *lifecycle);

/* One life of a sandbox, from a start to a stop. While it has processes it outlasts the agent. */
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

    /* NULL between lives. It has `boot`, `number`, `started` and `ephemeral`; `folders`, which its
     * container is made with, and `connected`, what became of them; the portal's `epoch`,
     * `witnessed` and `concerns` as it began; and once it is over, `ended` and perhaps `set_aside`.
     */
    json_t *record;
    bool unsaved;
    struct subprocess wiper;
    struct error failure; /* of wiping the home, or of setting it aside */
};

/* Takes up the life that an earlier agent left. */
void lifecycle_open(struct lifecycle *lifecycle);
void lifecycle_close(struct lifecycle *lifecycle);

/* True if it must end before the sandbox may run under these desired state. */
bool lifecycle_is_over(const struct lifecycle *lifecycle, const struct desired_state *desired,
                       const char *boot);

/* Begins one, unless there is one. */
bool lifecycle_begin(struct lifecycle *lifecycle, const struct desired_state *desired,
                     const char *boot, struct error *err);

/* Sets a member of the record, and takes the reference. */
bool lifecycle_set(struct lifecycle *lifecycle, const char *key, json_t *value, struct error *err);

/* Why an ephemeral home must be kept if its life ends under these desired state. It is wiped only
 * after a stop by its owner or by idleness, with nothing about the owner in question since it
 * began. */
enum set_aside_cause lifecycle_set_aside_cause(const struct lifecycle *lifecycle,
                                               const struct desired_state *desired,
                                               const char *boot);

/* Call it only when no process is left. False until an ephemeral home is wiped or set aside. */
bool lifecycle_end(struct lifecycle *lifecycle, enum set_aside_cause cause);

/* For an agent that stops with no process left. An ephemeral home stays for the next agent. */
void lifecycle_leave(struct lifecycle *lifecycle);

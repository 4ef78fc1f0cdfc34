/* Bringing the sandbox to the state that is wanted, and telling the portal how far it has come. */
#pragma once

#include "agent/portal/sync.h"
#include "agent/relay/relay.h"

/* {walls, limits, limits_wanted, egress, model_blocked, folders, location, notes, started}. The
 * caller owns it. */
json_t *describe_in_force(const struct sandbox *sandbox, const struct desired_state *desired);

/* Adds cpu_percent, memory_bytes, disk_bytes and idle_ms, as far as they are known. */
void add_gauges(const struct relay *relay, json_t *request);

/* The caller sets the first two. */
struct reconciler {
    struct relay *relay;
    struct sync *sync;
    bool ending;   /* a life, of which a process or an ephemeral home is left */
    bool starting; /* it waits for a step of sandbox_prepare */
    int64_t
        applied; /* the version of the latest desired state whose outcome the portal can be told */
    bool retired;
    struct timer timer;
};

/* Goes as far as it can without waiting. */
void reconciler_run(struct reconciler *reconciler);

/* Call it when a process group has gone or a wipe has ended. It goes on from the loop, if it was
 * waiting. */
void reconciler_review(struct reconciler *reconciler);

/* Call it when the sandbox has progressed. It goes on from the loop. */
void reconciler_resume(struct reconciler *reconciler);

/* True while the status and the facts that the portal is sent are not yet those of the desired
 * state. */
bool reconciler_is_applying(const struct reconciler *reconciler);

/* It starts nothing from now on. */
void reconciler_stop(struct reconciler *reconciler);

/* The reconciler brings the sandbox to the desired state, and reports its status to the portal. */
#pragma once

#include "agent/portal/sync.h"
#include "agent/relay/relay.h"

/* The caller sets the first two. */
struct reconciler {
    struct relay *relay;
    struct sync *sync;
    bool ending;     /* the last lifecycle still has a process or an ephemeral home */
    bool starting;   /* a step of sandbox_prepare is under way */
    int64_t applied; /* the latest version of the desired state whose outcome is known */
    bool stopped;
    struct timer timer;
};

/* Goes as far as it can without waiting. */
void reconciler_run(struct reconciler *reconciler);

/* Schedules a run if one would now achieve something. Call it when a process group or a wipe has
 * ended. */
void reconciler_review(struct reconciler *reconciler);

/* Schedules a run. Call it when a step of the sandbox has progressed. */
void reconciler_resume(struct reconciler *reconciler);

/* True while the reported status still describes an earlier desired state. */
bool reconciler_is_applying(const struct reconciler *reconciler);

/* Adds cpu_percent, memory_bytes, disk_bytes and idle_ms to a sync, as far as they are known. */
void reconciler_add_gauges(const struct reconciler *reconciler, json_t *request);

/* No further run is scheduled. */
void reconciler_stop(struct reconciler *reconciler);

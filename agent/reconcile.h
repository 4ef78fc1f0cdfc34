/* Bringing the sandbox to the state that is wanted, and telling the portal how far it has come. */
#pragma once

#include "agent/portal/sync.h"
#include "agent/relay/relay.h"

/* {walls, limits, limits_wanted, egress, model_blocked, folders, location, notes, started}. The
 * caller owns it. */
json_t *facts_in_force(const struct sandbox *sandbox, const struct orders *orders);

/* Adds cpu_percent, memory_bytes, disk_bytes and idle_ms, as far as they are known. */
void facts_add_gauges(const struct gate *gate, json_t *request);

/* The caller sets the first two. */
struct steward {
    struct gate *gate;
    struct sync *sync;
    bool ending;     /* a life, of which a process or an ephemeral home is left */
    bool starting;   /* it waits for a step of sandbox_prepare */
    int64_t applied; /* the version of the latest orders whose outcome the portal can be told */
    bool retired;
    struct timer timer;
};

/* Goes as far as it can without waiting. */
void steward_obey(struct steward *steward);

/* Call it when a cell has gone or a wipe has ended. It goes on from the loop, if it was waiting. */
void steward_review(struct steward *steward);

/* Call it when the sandbox has progressed. It goes on from the loop. */
void steward_resume(struct steward *steward);

/* True while the status and the facts that the portal is sent are not yet those of the orders. */
bool steward_is_applying(const struct steward *steward);

/* It starts nothing from now on. */
void steward_retire(struct steward *steward);

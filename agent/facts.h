/* What the agent tells the portal of a sandbox that runs. It claims only what it has set up. */
#pragma once

#include "agent/relay/relay.h"

/* {walls, limits, limits_wanted, egress, model_blocked, folders, location, notes, started}. The
 * caller owns it. */
json_t *facts_in_force(const struct sandbox *sandbox, const struct orders *orders);

/* Adds cpu_percent, memory_bytes, disk_bytes and idle_ms, as far as they are known. */
void facts_add_gauges(const struct gate *gate, json_t *request);

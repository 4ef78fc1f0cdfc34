/* A cut ends all of a blocked device's connections and processes. It is confirmed to the portal
 * once none is left. */
#pragma once

#include "agent/relay/relay.h"

/* `pending` is an object that holds, by device, the reports of cuts that are under way. */

/* Closes the connections, and then kills the processes, of each device that is to be cut. */
void cuts_begin(json_t *pending, struct relay *relay);

/* Spools the report of each cut that is complete. */
void cuts_confirm(json_t *pending, const struct process_groups *groups, struct spool *spool);

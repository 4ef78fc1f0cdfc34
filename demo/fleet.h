/* The thread that acts out the behaviours, as a client of the portal like any other. */
#pragma once

#include "demo/organisation.h"
#include "portal/portal.h"

struct fleet;

/* All the arguments must outlive the fleet, which alone may use the organisation's inventor. It
 * reacts to the events after `last_seq`. */
struct fleet *fleet_start(const struct portal *portal, const char *url,
                          const struct organisation *organisation, int64_t last_seq);

/* Waits for no reply, so the server need not be running. */
void fleet_stop(struct fleet *fleet);

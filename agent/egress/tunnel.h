/* CONNECT tunnels through the egress proxy. */
#pragma once

#include "agent/egress/request.h"
#include "agent/portal/lease.h"
#include "base/json.h"

/* Takes the reference, and ends every tunnel that the new rules do not allow. */
void tunnels_set_rules(json_t *rules);

/* While the lease does not hold, open tunnels pause and new ones are refused. The proxy reads the
 * clock itself, so this does not depend on the agent's main process. */
void tunnels_set_lease(const struct lease *lease);

/* Answers a CONNECT, and relays until the tunnel ends. */
void tunnel_serve(struct request *request);

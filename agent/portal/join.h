/* Trading a token from `sandbox-admin vms add` for the VM's certificates. */
#pragma once

#include "agent/settings.h"
#include "api/client.h"

/* The settings hold the kind, and the account if one was named; the identity holds the portal and
 * its authority. Returns the portal's reply, which the caller owns. */
json_t *agent_join(struct agent_settings *settings, const struct identity *identity,
                   const char *token, struct error *err);

/* The egress proxy's process, which parses everything that a sandbox sends to the agent. It holds
 * no key and no privilege, and load on it does not slow the agent's loop. */
#pragma once

#include "base/error.h"

enum {
    PROXY_MOST_CLIENTS = 256, /* any more wait in the listen queue */
    PROXY_UID = 60998,        /* its user and group id, if the agent is root */
};

/* Serves until the agent exits. It returns, with false, only if no agent started it. */
bool egress_proxy_serve(struct error *err);

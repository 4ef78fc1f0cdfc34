/* The running agent, which connects the sync, the relay, the reconciler and the sandbox. */
#pragma once

#include "agent/settings.h"
#include "base/net/url.h"

/* Returns when it is told to stop, or with an error when the VM is revoked. If it is ephemeral,
 * it also stops when its parent ends, and leaves no process of the sandbox. */
bool agent_run(const struct agent_settings *settings, struct endpoint endpoint, bool ephemeral,
               struct error *err);

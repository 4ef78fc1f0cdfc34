/* What a sandbox of each kind sees, as a command line for bubblewrap. */
#pragma once

#include "agent/sandbox/account.h"
#include "agent/sandbox/lookup.h"
#include "base/strlist.h"

/* Makes what the walls need in the agent's folder, and brings it up to date. */
bool isolation_prepare(const struct agent_settings *settings, struct error *err);

/* Adds bwrap and its options; more options and a command may follow. */
void isolation_build(struct strlist *argv, const struct agent_settings *settings,
                     const struct account *account, const struct programs *programs);

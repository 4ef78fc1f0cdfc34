/* The files that tell sshd whom to let in, and to do what. It reads them for each connection. */
#pragma once

#include "agent/portal/desired_state.h"
#include "agent/sandbox/account.h"
#include "agent/sandbox/lookup.h"

/* If this fails the files may be stale, so nobody may be admitted until it succeeds. */
bool sshd_configure(const struct agent_settings *settings, const struct account *account,
                    const struct programs *programs, const struct desired_state *desired,
                    uint16_t proxy_port, struct error *err);

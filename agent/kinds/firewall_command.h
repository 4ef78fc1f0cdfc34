/* `sandbox-agent firewall`: raising and removing a vm's firewall while no agent runs. Both say on
 * standard output what they did, and do nothing for a container. */
#pragma once

#include "agent/settings.h"

/* It needs neither the network nor the user database, so it can run early in a boot. */
bool firewall_command_raise(const struct agent_settings *settings, struct error *err);

/* Fails while an agent runs, since that would put it back. */
bool firewall_command_remove(const struct agent_settings *settings, struct error *err);

/* What portal.conf and a VM's own settings together ask of its agent. */
#pragma once

#include "base/json.h"
#include "portal/settings.h"

/* `own` is {egress, egress_hosts, limits, folders, home, project}. The caller owns the result. */
json_t *policy_for_vm(const struct settings *settings, const json_t *own, bool model_blocked);

/* For a config key that lists hosts. */
/* For a limit in MB, which may be "auto". */
bool policy_check_size(const char *text, struct error *err);

bool policy_check_hosts(const char *text, struct error *err);

/* That Claude Code has a location, and an allowed one; and that the limits can be met. */
bool policy_check_settings(const struct settings *settings, struct error *err);

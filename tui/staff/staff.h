/* Staff: their certificates and contexts, and the portal's authorities and recovery key. */
#pragma once

#include "tui/console/bindings.h"

extern const struct command *const staff_commands[], *const context_commands[],
                                                         *const authority_commands[];
extern const struct command whoami_command, login_command, admins_renew_command,
    admins_revoke_command, recovery_key_prove_command;
extern const struct option_spec option_role, option_compromised;
extern const struct screen admins_screen, stragglers_screen;
extern const struct binding staff_keys[];

describe_fn describe_admin_in_a_line;

/* "admins revoke ID ID", for those rows. The caller frees it. */
char *command_to_revoke(const json_t *admins);

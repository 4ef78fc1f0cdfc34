/* What table.c names, by the file that holds it. */
#pragma once

#include "tui/commands/command.h"

typedef void command_handler(struct invocation *invocation);

/* rows.c: for any resource */
command_handler run_list, run_show;
extern const struct option_spec option_sort, option_limit;

/* The operands as a filter for the portal. The caller frees it. */
char *operands_as_filter(const struct invocation *invocation, struct error *err);

/* whoami.c */
command_handler run_whoami;

/* devices.c */
command_handler run_devices_show, run_devices_change;

/* users.c */
command_handler run_users_add, run_users_invite;
extern const struct option_spec option_name, option_team, option_project;

/* admins.c */
command_handler run_admins_request, run_admins_add;
extern const struct option_spec option_role, option_csr;

/* audit.c */
command_handler run_audit_tail;
extern const struct option_spec option_after;

/* demo.c */
command_handler run_demo;
extern const struct option_spec option_devices, option_events;

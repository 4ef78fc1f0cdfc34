/* Sandbox VMs, with their egress, limits and folders. */
#pragma once

#include "tui/console/bindings.h"

extern const struct command *const vm_commands[], *const sandbox_commands[];
extern const struct screen vms_screen, hosts_screen;
extern const struct binding vm_keys[];

describe_fn describe_vm, describe_vm_in_a_line, describe_host_in_a_line;
describe_fn describe_egress, describe_limits, describe_folders, describe_set_aside;
/* Enough to tell which VM a confirmation is about. */
describe_fn describe_vm_briefly;

enum tone tone_of_vm(const json_t *vm);
enum tone tone_of_host(const json_t *host);

/* Whether the agent reports that kind of isolation, such as "network". False while the sandbox is
 * not known to run. */
bool vm_is_isolated(const json_t *vm, const char *kind);

/* A sandbox's walls, egress, limits and folders in words. What is set and what its agent says is
 * in force are told apart wherever they differ. */
#pragma once

#include "tui/command/describe.h"

describe_fn describe_use, describe_walls, describe_egress, describe_limits, describe_folders,
    describe_set_aside;
describe_fn describe_claude, describe_host_in_a_line;

/* Enough to tell which VM a question is about. */
describe_fn describe_vm_briefly;

enum tone tone_of_host(const json_t *host);

/* False while the sandbox is not known to run. */
bool vm_has_wall(const json_t *vm, const char *wall);

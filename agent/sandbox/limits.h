/* A sandbox's cgroups, and the limits on all of its processes together. */
#pragma once

#include "agent/settings.h"
#include "base/json.h"

/* Zero-initialised means that there are none. */
struct limits {
    char *cgroup;          /* version 2: the parent of the process groups' groups */
    struct strlist legacy; /* version 1, on a host that keeps a controller there */
    json_t *ordered;
    json_t *wanted;   /* those, with a default for each that the portal leaves to the host */
    json_t *in_force; /* those of `wanted` that the kernel took */
};

/* Makes the groups, as far as this machine allows. */
void limits_open(struct limits *limits, const char *vm);

/* `ordered` is {memory_mb, disk_mb, cpus, processes}, where 0 is no limit. Without one of the first
 * two, the sandbox gets a share of what the host has. */
void limits_apply(struct limits *limits, json_t *ordered, const struct agent_settings *settings);

/* Removes the groups, unless they hold a process. */
void limits_close(struct limits *limits);

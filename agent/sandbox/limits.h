/* A sandbox's cgroups, and the limits on all of its processes together. */
#pragma once

#include "agent/settings.h"
#include "base/json.h"

/* Zero-initialised means that there are none. */
struct limits {
    char *cgroup;          /* version 2: the parent of the sessions' cgroups */
    struct strlist legacy; /* version 1, on a host that keeps a controller there */
    json_t *requested;
    json_t *wanted;   /* `requested`, with the kind's defaults added */
    json_t *in_force; /* the part of `wanted` that the kernel accepted */
};

/* Creates the cgroups, as far as this machine allows. */
void limits_open(struct limits *limits, const char *vm);

/* `requested` is {memory_mb, disk_mb, cpus, processes}, where 0 is no limit. Without one of the
 * first two, the sandbox gets a share of what the host has. */
void limits_apply(struct limits *limits, json_t *requested, const struct agent_settings *settings);

/* Removes the cgroups, unless they hold a process. */
void limits_close(struct limits *limits);

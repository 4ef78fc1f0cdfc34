/* Control groups, version 2, named by their folders. No process can leave one by itself. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

#include <stdint.h>

/* Creates the parent of a VM's cgroups. Returns NULL on a host where cgroups cannot be created and
 * killed. The caller frees the result. */
char *cgroup_make_parent(const char *vm);

/* The same in the version 1 hierarchy that has that controller, if there is one. */
char *cgroup_make_legacy(const char *controller, const char *vm);

bool cgroup_write(const char *cgroup, const char *control, const char *value);

/* Adds the ids of its processes. */
void cgroup_list(const char *cgroup, struct strlist *pids);

/* A descriptor that raises POLLPRI when the group empties, or -1. */
int cgroup_open_events(const char *cgroup);

/* True only if the kernel says so. Asking also rearms POLLPRI. */
bool cgroup_is_empty(int events);

int64_t cgroup_count(const char *cgroup);
bool cgroup_kill(const char *cgroup);

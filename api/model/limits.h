/* The limits that can be set on a sandbox. In each, 0 is no limit. */
#pragma once

#include <stdint.h>

enum limit {
    LIMIT_MEMORY,
    LIMIT_DISK,
    LIMIT_CPUS,
    LIMIT_PROCESSES,
    LIMIT_IDLE,
    LIMIT_COUNT,
};

struct limit_kind {
    const char *name; /* its member in a VM's `limits` */
    int64_t least, most;
};

extern const struct limit_kind limit_kinds[LIMIT_COUNT];

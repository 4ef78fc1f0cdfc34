#include "api/model/limits.h"

/* With less memory or fewer processes than these, nobody could log in. */
const struct limit_kind limit_kinds[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"memory_mb", 64, 10000000},
    [LIMIT_DISK] = {"disk_mb", 1, 1000000000},
    [LIMIT_CPUS] = {"cpus", 1, 4096},
    [LIMIT_PROCESSES] = {"processes", 16, 4000000},
    [LIMIT_IDLE] = {"idle_seconds", 1, INT64_C(365) * 24 * 60 * 60},
};

/* What a sandbox uses. It is measured on a thread, so that no number of processes or files can
 * hold up the agent's loop. */
#pragma once

#include "agent/process/group.h"
#include "agent/process/offload.h"

#include <fts.h>

struct gauges {
    int64_t cpu_percent; /* of one core */
    int64_t memory_bytes;
    int64_t disk_bytes;      /* -1 until it is known */
    int64_t host_free_bytes; /* as that measurement began */
};

/* The caller sets the first two. */
struct meter {
    struct loop *loop;
    const struct process_groups *groups;
    struct gauges gauges;
    int64_t last_busy; /* on the steady clock */

    struct timer timer;
    struct offload measuring;
    bool hurried;

    /* The thread's own while it runs. */
    struct sample {
        struct strlist cgroups, inits, folders;
        struct gauges gauges;
        int64_t ticks, ticks_at;
        bool hurried;
        FTS *walk;
        int64_t walk_bytes, walk_free_bytes, walk_cost, next_walk;
    } * sample;
};

/* Measures the process groups' processes, and the files in those folders, until it is stopped. */
void meter_start(struct meter *meter, const struct strlist *folders);
void meter_stop(struct meter *meter);

/* Measures the files again as soon as possible, with no pause between slices. */
void meter_hurry(struct meter *meter);

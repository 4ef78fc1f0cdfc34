/* Keeps a sandbox from filling its host's disk. While the sandbox is over its limit, or the disk is
 * nearly full, programs that go on writing are paused, so that no work is lost. The owner can still
 * log in to delete files, and everything resumes once there is room. */
#pragma once

#include "agent/sandbox/sandbox.h"

enum disk_state {
    DISK_UNKNOWN,
    DISK_OK,
    DISK_OVER_LIMIT,
    DISK_HOST_FULL,
};

/* The caller sets the first four. */
struct disk_guard {
    struct loop *loop;
    struct sandbox *sandbox;
    void (*changed)(void *context); /* called when `state` changes */
    void *context;

    enum disk_state state;
    struct timer timer;
    int64_t baseline; /* the use from which growth is counted; -1 until it is known */
};

void disk_guard_start(struct disk_guard *guard);
void disk_guard_stop(struct disk_guard *guard);

/* The state's name in the API. */
const char *disk_state_name(enum disk_state state);

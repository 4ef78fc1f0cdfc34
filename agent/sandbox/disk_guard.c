#include "agent/sandbox/disk_guard.h"

#include "agent/inside.h"
#include "agent/process/cgroup.h"
#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BUSY_INTERVAL (SECOND / 4)
#define IDLE_INTERVAL (2 * SECOND)

enum {
    MB = 1000000,
    MOST_HEADROOM = 512 * MB, /* the disk counts as full with less free than this */
    HEADROOM_SHARE = 20,      /* or than 1/20 of a small disk */
    RESERVE_SHARE = 32,       /* the reserve is 1/32 of the headroom */
    MOST_SLACK = 4 * MB,      /* growth that is tolerated, such as a shell's history */
};

static const struct {
    const char *name;
    const char *notice; /* shown at each login */
} states[] = {
    [DISK_UNKNOWN] = {"unknown", ""},
    [DISK_OK] = {"ok", ""},
    [DISK_OVER_LIMIT] =
        {"over_limit",
         "This sandbox is over its disk limit. If it grows, its programs are paused.\n"
         "Delete files from your home or /tmp, and they go on.\n"},
    [DISK_HOST_FULL] = {"host_full",
                        "The host's disk is full. If this sandbox grows, its programs are paused.\n"
                        "Delete files from your home or /tmp, or ask your helpdesk.\n"},
};

const char *disk_state_name(enum disk_state state)
{
    return states[state].name;
}

/* Only cgroups can be paused. The infra process is not, so that logins still work. */
static void pause_programs(const struct disk_guard *guard, bool paused)
{
    for (const struct process_group *group = guard->sandbox->groups.first; group;
         group = group->next)
        if (group->cgroup && group->device && !group_is_infra(group))
            cgroup_write(group->cgroup, "cgroup.freeze", paused ? "1" : "0");
}

/* Reserves space for the agent's own files. It is released only when the disk is full. */
static void keep_reserve(const struct disk_guard *guard, int64_t bytes)
{
    AUTO_FREE char *path = path_join(guard->sandbox->settings->folder, AGENT_RESERVE_FILE);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_PRIVATE);
    if (fd >= 0 && (bytes ? fallocate(fd, 0, 0, bytes) : ftruncate(fd, 0)) != 0)
        LOG(DEBUG, "cannot keep a reserve", LOG_TEXT("path", path));
}

static void set_state(struct disk_guard *guard, enum disk_state state, int64_t headroom)
{
    if (state == guard->state)
        return;
    guard->state = state;
    keep_reserve(guard, state == DISK_HOST_FULL ? 0 : headroom / RESERVE_SHARE);
    if (state == DISK_OK)
        pause_programs(guard, false);
    else if (state != DISK_UNKNOWN)
        LOG(WARNING, "short of disk space", LOG_TEXT("state", states[state].name));
    AUTO_ERROR struct error no_notice = {0};
    file_keep_as(guard->sandbox->settings->sshd_folder, NOTICE_FILE, states[state].notice,
                 &no_notice);
    guard->changed(guard->context);
}

static bool is_short(const struct disk_guard *guard)
{
    return guard->state == DISK_OVER_LIMIT || guard->state == DISK_HOST_FULL;
}

static void take_measurement(struct disk_guard *guard, int64_t used, int64_t slack)
{
    const bool has_grown = guard->baseline >= 0 && used > guard->baseline + slack;
    if (is_short(guard) && has_grown) {
        LOG(WARNING, "pausing the sandbox's programs", LOG_NUMBER("disk_bytes", used));
        pause_programs(guard, true);
    }
    if (!is_short(guard) || has_grown || guard->baseline < 0 || used < guard->baseline)
        guard->baseline = used;
}

/* Measuring a home is slow, but reading the host's free space is fast. So an early measurement is
 * requested only when the free space has changed by enough to matter. */
static void check(struct disk_guard *guard, const struct statvfs *disk)
{
    const int64_t available = (int64_t)(disk->f_bavail * disk->f_frsize);
    const int64_t headroom =
        LESSER((int64_t)(disk->f_blocks * disk->f_frsize) / HEADROOM_SHARE, MOST_HEADROOM);
    const int64_t slack = LESSER(headroom / 4, MOST_SLACK);
    const int64_t limit = json_number(guard->sandbox->limits.wanted, "disk_mb") * MB;
    const int64_t used = guard->sandbox->meter.gauges.disk_bytes;

    /* Leaving the full state takes twice the headroom, or freeing the reserve would end it. */
    const bool is_full = available < (guard->state == DISK_HOST_FULL ? 2 : 1) * headroom ||
                         (disk->f_files && disk->f_favail == 0);
    set_state(guard,
              is_full                 ? DISK_HOST_FULL
              : used < 0              ? DISK_UNKNOWN
              : limit && used > limit ? DISK_OVER_LIMIT
                                      : DISK_OK,
              headroom);
    if (used < 0) {
        guard->baseline = -1;
        return;
    }
    take_measurement(guard, used, slack);
    const int64_t taken = guard->sandbox->meter.gauges.host_free_bytes - available;
    if (is_short(guard) ? llabs(taken) > slack : limit && used + taken > limit)
        meter_hurry(&guard->sandbox->meter);
}

static void on_timer(void *context)
{
    struct disk_guard *guard = context;
    struct statvfs disk;
    if (statvfs(guard->sandbox->settings->folder, &disk) == 0)
        check(guard, &disk);
    else
        set_state(guard, DISK_UNKNOWN, 0);
    timer_start(guard->loop, &guard->timer,
                sandbox_is_idle(guard->sandbox) ? IDLE_INTERVAL : BUSY_INTERVAL);
}

void disk_guard_start(struct disk_guard *guard)
{
    guard->baseline = -1;
    guard->timer = (struct timer){.fire = on_timer, .context = guard};
    timer_start(guard->loop, &guard->timer, 0);
}

void disk_guard_stop(struct disk_guard *guard)
{
    timer_stop(&guard->timer);
}

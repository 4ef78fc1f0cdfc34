#include "agent/sandbox/meter.h"

#include "agent/process/cgroup.h"
#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define INTERVAL (2 * SECOND)
#define WALK_SLICE (SECOND / 10)

enum {
    BUSY_PERCENT = 5,
    PAUSE_PER_WALK = 100, /* the pause is this many times the walk's duration */
    BLOCK_BYTES = 512,

    /* Fields of a process's status. The four times include its children that have ended. */
    FIRST_TIME_FIELD = 11,
    TIME_FIELDS = 4,
    PAGES_FIELD = 21,
};

static void list_processes(const struct sample *sample, struct strlist *folders)
{
    AUTO_STRLIST struct strlist pids = {0};
    for (size_t i = 0; i < sample->cgroups.count; i++)
        cgroup_list(sample->cgroups.items[i], &pids);
    for (size_t i = 0; i < pids.count; i++)
        strlist_own(folders, xasprintf("/proc/%s", pids.items[i]));
    for (size_t i = 0; i < sample->inits.count; i++)
        init_list((pid_t)strtol(sample->inits.items[i], NULL, 10), folders);
}

static void measure_processes(struct sample *sample)
{
    AUTO_STRLIST struct strlist folders = {0};
    list_processes(sample, &folders);
    int64_t ticks = 0;
    int64_t pages = 0;
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_STRLIST struct strlist fields = {0};
        process_read_status(folders.items[i], &fields);
        if (fields.count <= PAGES_FIELD)
            continue;
        for (size_t time = 0; time < TIME_FIELDS; time++)
            ticks += strtoll(fields.items[FIRST_TIME_FIELD + time], NULL, 10);
        pages += strtoll(fields.items[PAGES_FIELD], NULL, 10);
    }
    const int64_t now = clock_steady();
    const int64_t used = GREATER(ticks - sample->ticks, 0) * SECOND / sysconf(_SC_CLK_TCK);
    sample->gauges.cpu_percent =
        sample->ticks_at ? 100 * used / GREATER(now - sample->ticks_at, 1) : 0;
    sample->gauges.memory_bytes = pages * sysconf(_SC_PAGESIZE);
    sample->ticks = ticks;
    sample->ticks_at = now;
}

static void end_walk(struct sample *sample)
{
    if (sample->walk)
        fts_close(sample->walk);
    sample->walk = NULL;
    sample->walk_bytes = sample->walk_cost = 0;
}

/* Walks in short slices, so that a large home does not delay the other gauges. */
static void measure_disk(struct sample *sample)
{
    const int64_t began = clock_steady();
    if (!sample->walk && (sample->hurried || began >= sample->next_walk)) {
        struct statvfs disk = {0};
        statvfs(sample->folders.items[0], &disk);
        sample->walk_free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
        sample->walk = fts_open(sample->folders.items, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    }
    if (!sample->walk)
        return;
    const FTSENT *entry = NULL;
    while ((entry = fts_read(sample->walk))) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            sample->walk_bytes += entry->fts_statp->st_blocks * BLOCK_BYTES;
        if (clock_steady() - began > WALK_SLICE)
            break;
    }
    sample->walk_cost += clock_steady() - began;
    if (entry)
        return;
    sample->gauges.disk_bytes = sample->walk_bytes;
    sample->gauges.host_free_bytes = sample->walk_free_bytes;
    sample->next_walk = clock_steady() + sample->walk_cost * PAUSE_PER_WALK;
    end_walk(sample);
}

static void measure(void *sample)
{
    measure_processes(sample);
    measure_disk(sample);
}

static void free_sample(void *data)
{
    struct sample *sample = data;
    end_walk(sample);
    strlist_free(&sample->cgroups);
    strlist_free(&sample->inits);
    strlist_free(&sample->folders);
    free(sample);
}

static void on_measured(void *context, void *data)
{
    struct meter *meter = context;
    const struct sample *sample = data;
    meter->gauges = sample->gauges;
    if (meter->gauges.cpu_percent >= BUSY_PERCENT)
        meter->last_busy = clock_steady();
    timer_start(meter->loop, &meter->timer, sample->hurried && sample->walk ? 0 : INTERVAL);
}

static void begin_sample(void *context)
{
    static const struct offload_work work = {measure, free_sample, .done = on_measured};
    struct meter *meter = context;
    struct sample *sample = meter->sample;
    strlist_free(&sample->cgroups);
    strlist_free(&sample->inits);
    for (const struct process_group *group = meter->groups->first; group; group = group->next) {
        if (group->cgroup)
            strlist_add(&sample->cgroups, group->cgroup);
        else if (init_is_alive(&group->init))
            strlist_own(&sample->inits, xasprintf("%d", group->init.pid));
    }
    sample->hurried = meter->hurried || (sample->hurried && sample->walk);
    meter->hurried = false;
    offload_start(&meter->measuring, meter->loop, &work, sample, meter);
}

void meter_hurry(struct meter *meter)
{
    meter->hurried = true;
    if (timer_running(&meter->timer))
        timer_start(meter->loop, &meter->timer, 0);
}

void meter_start(struct meter *meter, const struct strlist *folders)
{
    if (meter->sample)
        return;
    meter->sample = xcalloc(1, sizeof *meter->sample);
    meter->sample->gauges.disk_bytes = -1;
    for (size_t i = 0; i < folders->count; i++)
        strlist_add(&meter->sample->folders, folders->items[i]);
    meter->last_busy = clock_steady();
    meter->timer = (struct timer){.fire = begin_sample, .context = meter};
    timer_start(meter->loop, &meter->timer, 0);
}

/* The thread may be stuck in a home that is on a mount that hangs, so it is not waited for. */
void meter_stop(struct meter *meter)
{
    timer_stop(&meter->timer);
    if (offload_running(&meter->measuring))
        offload_abandon(&meter->measuring);
    else if (meter->sample)
        free_sample(meter->sample);
    meter->sample = NULL;
    meter->gauges = (struct gauges){.disk_bytes = -1};
}

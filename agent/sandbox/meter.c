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
    REST_PER_WALK = 100, /* times as long as it took */
    BLOCK_BYTES = 512,

    /* Fields of a process's status. The four times include its children that have ended. */
    FIRST_TIME_FIELD = 11,
    TIME_FIELDS = 4,
    PAGES_FIELD = 21,
};

static void list_processes(const struct survey *survey, struct strlist *folders)
{
    AUTO_STRLIST struct strlist pids = {0};
    for (size_t i = 0; i < survey->cgroups.count; i++)
        cgroup_list(survey->cgroups.items[i], &pids);
    for (size_t i = 0; i < pids.count; i++)
        strlist_own(folders, xasprintf("/proc/%s", pids.items[i]));
    for (size_t i = 0; i < survey->inits.count; i++)
        init_list((pid_t)strtol(survey->inits.items[i], NULL, 10), folders);
}

static void measure_processes(struct survey *survey)
{
    AUTO_STRLIST struct strlist folders = {0};
    list_processes(survey, &folders);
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
    const int64_t used = GREATER(ticks - survey->ticks, 0) * SECOND / sysconf(_SC_CLK_TCK);
    survey->gauges.cpu_percent =
        survey->ticks_at ? 100 * used / GREATER(now - survey->ticks_at, 1) : 0;
    survey->gauges.memory_bytes = pages * sysconf(_SC_PAGESIZE);
    survey->ticks = ticks;
    survey->ticks_at = now;
}

static void end_walk(struct survey *survey)
{
    if (survey->walk)
        fts_close(survey->walk);
    survey->walk = NULL;
    survey->walk_bytes = survey->walk_cost = 0;
}

/* A slice at a time, so that a large home does not hold back the other gauges. */
static void measure_disk(struct survey *survey)
{
    const int64_t began = clock_steady();
    if (!survey->walk && (survey->hurried || began >= survey->next_walk)) {
        struct statvfs disk = {0};
        statvfs(survey->folders.items[0], &disk);
        survey->walk_free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
        survey->walk = fts_open(survey->folders.items, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    }
    if (!survey->walk)
        return;
    const FTSENT *entry = NULL;
    while ((entry = fts_read(survey->walk))) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            survey->walk_bytes += entry->fts_statp->st_blocks * BLOCK_BYTES;
        if (clock_steady() - began > WALK_SLICE)
            break;
    }
    survey->walk_cost += clock_steady() - began;
    if (entry)
        return;
    survey->gauges.disk_bytes = survey->walk_bytes;
    survey->gauges.host_free_bytes = survey->walk_free_bytes;
    survey->next_walk = clock_steady() + survey->walk_cost * REST_PER_WALK;
    end_walk(survey);
}

static void measure(void *survey)
{
    measure_processes(survey);
    measure_disk(survey);
}

static void free_survey(void *data)
{
    struct survey *survey = data;
    end_walk(survey);
    strlist_free(&survey->cgroups);
    strlist_free(&survey->inits);
    strlist_free(&survey->folders);
    free(survey);
}

static void on_measured(void *context, void *data)
{
    struct meter *meter = context;
    const struct survey *survey = data;
    meter->gauges = survey->gauges;
    if (meter->gauges.cpu_percent >= BUSY_PERCENT)
        meter->last_busy = clock_steady();
    timer_start(meter->loop, &meter->timer, survey->hurried && survey->walk ? 0 : INTERVAL);
}

static void begin_survey(void *context)
{
    static const struct offload_work work = {measure, free_survey, .done = on_measured};
    struct meter *meter = context;
    struct survey *survey = meter->survey;
    strlist_free(&survey->cgroups);
    strlist_free(&survey->inits);
    for (const struct cell *cell = meter->cells->first; cell; cell = cell->next) {
        if (cell->cgroup)
            strlist_add(&survey->cgroups, cell->cgroup);
        else if (init_is_alive(&cell->init))
            strlist_own(&survey->inits, xasprintf("%d", cell->init.pid));
    }
    survey->hurried = meter->hurried || (survey->hurried && survey->walk);
    meter->hurried = false;
    offload_start(&meter->measuring, meter->loop, &work, survey, meter);
}

void meter_hurry(struct meter *meter)
{
    meter->hurried = true;
    if (timer_running(&meter->timer))
        timer_start(meter->loop, &meter->timer, 0);
}

void meter_start(struct meter *meter, const struct strlist *folders)
{
    if (meter->survey)
        return;
    meter->survey = xcalloc(1, sizeof *meter->survey);
    meter->survey->gauges.disk_bytes = -1;
    for (size_t i = 0; i < folders->count; i++)
        strlist_add(&meter->survey->folders, folders->items[i]);
    meter->last_busy = clock_steady();
    meter->timer = (struct timer){.fire = begin_survey, .context = meter};
    timer_start(meter->loop, &meter->timer, 0);
}

/* The thread may be stuck in a home that is on a mount that hangs, so it is not waited for. */
void meter_stop(struct meter *meter)
{
    timer_stop(&meter->timer);
    if (offload_running(&meter->measuring))
        offload_abandon(&meter->measuring);
    else if (meter->survey)
        free_survey(meter->survey);
    meter->survey = NULL;
    meter->gauges = (struct gauges){.disk_bytes = -1};
}

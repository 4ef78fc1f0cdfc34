#include "agent/sandbox/limits.h"

#include "agent/kinds/kind.h"
#include "agent/process/cgroup.h"

#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MB = 1000000
};

static const struct limit {
    const char *name;
    const char *controller;
    int64_t unit;
    const char *control;
    const char *legacy_control; /* NULL if version 1 is not used for it */
    const char *legacy_unlimited;
} controls[] = {
    {"memory_mb", "memory", MB, .control = "memory.max"},
    {"cpus", "cpu", 100000, "cpu.max", "cpu.cfs_quota_us", "-1"}, /* in each 100,000 µs */
    {"processes", "pids", 1, "pids.max", "pids.max", "max"},
};

void limits_open(struct limits *limits, const char *vm)
{
    limits->cgroup = cgroup_make_parent(vm);
    for (size_t i = 0; limits->cgroup && i < COUNT(controls); i++) {
        char *cgroup =
            controls[i].legacy_control ? cgroup_make_legacy(controls[i].controller, vm) : NULL;
        if (cgroup)
            strlist_own(&limits->legacy, cgroup);
    }
}

static bool set_limit(const struct limits *limits, const struct limit *limit, int64_t amount)
{
    if (amount < 0 || amount > INT32_MAX)
        return false;
    AUTO_FREE char *number = xasprintf("%" PRId64, amount * limit->unit);
    for (size_t i = 0; limit->legacy_control && i < limits->legacy.count; i++)
        if (cgroup_write(limits->legacy.items[i], limit->legacy_control,
                         amount ? number : limit->legacy_unlimited))
            return true;
    AUTO_FREE char *enable = xasprintf("+%s", limit->controller);
    if (amount)
        cgroup_write(limits->cgroup, "../cgroup.subtree_control", enable);
    return cgroup_write(limits->cgroup, limit->control, amount ? number : "max");
}

static json_t *share_of_host(const struct agent_settings *settings)
{
    struct statvfs disk = {0};
    statvfs(settings->folder, &disk);
    const int64_t disk_mb = (int64_t)(disk.f_blocks * disk.f_frsize / MB);
    const int64_t memory_mb = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / MB;
    return kind_of(settings)->default_limits(memory_mb, disk_mb);
}

void limits_apply(struct limits *limits, json_t *requested, const struct agent_settings *settings)
{
    if (json_equal(requested, limits->requested) && !limits->cgroup == !limits->in_force)
        return;
    json_keep(&limits->requested, requested);
    json_decref(limits->wanted);
    json_t *wanted = limits->wanted = share_of_host(settings);
    json_object_update(wanted, requested);
    if (!limits->cgroup)
        return;
    json_decref(limits->in_force);
    limits->in_force = json_object();

    /* The disk guard enforces this limit, by pausing cgroups. */
    if (json_number(wanted, "disk_mb"))
        json_object_set(limits->in_force, "disk_mb", json_object_get(wanted, "disk_mb"));
    for (size_t i = 0; i < COUNT(controls); i++) {
        const int64_t amount = json_number(wanted, controls[i].name);
        if (set_limit(limits, &controls[i], amount) && amount)
            json_object_set_new(limits->in_force, controls[i].name, json_integer(amount));
    }

    /* Without this, memory beyond the limit would just go to swap. */
    cgroup_write(limits->cgroup, "memory.swap.max",
                 json_number(limits->in_force, "memory_mb") ? "0" : "max");
}

void limits_close(struct limits *limits)
{
    if (limits->cgroup)
        rmdir(limits->cgroup);
    for (size_t i = 0; i < limits->legacy.count; i++)
        rmdir(limits->legacy.items[i]);
    string_release(&limits->cgroup);
    strlist_free(&limits->legacy);
    json_release(&limits->requested);
    json_release(&limits->wanted);
    json_release(&limits->in_force);
}

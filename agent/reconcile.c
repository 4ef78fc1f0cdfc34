#include "agent/reconcile.h"

#include "base/clock.h"
#include "base/text.h"

#include <unistd.h>

static json_t *list_isolation(const struct sandbox *sandbox, const struct isolation *isolation)
{
    const json_t *limits = sandbox->limits.in_force;
    const struct {
        const char *name;
        bool in_force;
    } parts[] = {
        {"account", geteuid() == 0},
        {"files", isolation->files},
        {"processes", isolation->processes},
        {"network", isolation->network},
        {"memory", json_number(limits, "memory_mb")},
        {"disk", json_number(limits, "disk_mb")},
        {"cpu", json_number(limits, "cpus")},
        {"process_count", json_number(limits, "processes")},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT(parts); i++)
        if (parts[i].in_force)
            json_array_append_new(names, json_string(parts[i].name));
    return names;
}

/* What is in force in a running sandbox, for the portal. The caller owns the result. */
static json_t *describe_in_force(const struct sandbox *sandbox, const struct desired_state *desired)
{
    struct isolation isolation = {0};
    sandbox->kind->report_isolation(sandbox, &isolation);
    json_t *gaps = isolation.gaps.count ? json_from_texts(&isolation.gaps) : NULL;
    strlist_free(&isolation.gaps);
    const json_t *lifecycle = sandbox->lifecycle.record;
    return json_pack("{soso*sO*sO*sssbsO*sssOss}", "walls", list_isolation(sandbox, &isolation),
                     "wall_gaps", gaps, "limits", sandbox->limits.in_force, "limits_wanted",
                     sandbox->limits.wanted, "egress", json_text(sandbox->proxy.rules, "level"),
                     "model_blocked", json_flag(sandbox->proxy.rules, "model_blocked"), "folders",
                     json_object_get(lifecycle, "connected"), "location",
                     json_text(desired->claude, "location"), "notes", sandbox->notes, "started",
                     json_text(lifecycle, "started"));
}

void reconciler_add_gauges(const struct reconciler *reconciler, json_t *request)
{
    const struct relay *relay = reconciler->relay;
    const struct sandbox *sandbox = relay->sandbox;
    const struct gauges *gauges = &sandbox->meter.gauges;
    if (!relay->admitting)
        return;
    json_object_set_new(request, "cpu_percent", json_integer(gauges->cpu_percent));
    json_object_set_new(request, "memory_bytes", json_integer(gauges->memory_bytes));
    if (gauges->disk_bytes >= 0)
        json_object_set_new(request, "disk_bytes", json_integer(gauges->disk_bytes));
    const int64_t working = GREATER(sandbox->meter.last_busy, sandbox->proxy.last_traffic);
    const int64_t last_session = relay_last_used(relay);
    json_object_set_new(request, "idle_ms",
                        json_integer(clock_steady() - GREATER(working, last_session)));
}

static void report_failure(struct sync *sync, const struct error *err)
{
    AUTO_FREE char *detail = error_sentence(err);
    sync_set_status(sync, "failed", detail);
}

/* True once no process and no ephemeral home is left. */
static bool end_lifecycle(struct reconciler *reconciler)
{
    struct sandbox *sandbox = reconciler->relay->sandbox;
    struct sync *sync = reconciler->sync;
    reconciler->relay->admitting = false;
    relay_end_all(reconciler->relay, "stopped");
    sandbox_stop(sandbox);
    reconciler->ending =
        !sandbox_is_empty(sandbox) ||
        !lifecycle_end(
            &sandbox->lifecycle,
            lifecycle_set_aside_cause(&sandbox->lifecycle, &sync->desired, sandbox->groups.boot));
    if (!reconciler->ending)
        return true;

    /* Until then, never report the status that the portal is waiting for. */
    if (sandbox->lifecycle.failure.code != ERROR_NONE)
        report_failure(sync, &sandbox->lifecycle.failure);
    else if (sync->desired.running)
        sync_set_status(sync, "stopped", "its last run is still ending");
    else if (text_equal(sync->actual, "stopped"))
        sync_set_status(sync, "running", "");
    return false;
}

static void run_sandbox(struct reconciler *reconciler)
{
    struct relay *relay = reconciler->relay;
    struct sandbox *sandbox = relay->sandbox;
    if (sandbox_loses_folder(sandbox, relay->desired)) {
        relay_end_all(relay, "folder_change");
        sandbox_kill_programs(sandbox);
    }
    AUTO_ERROR struct error err = {0};
    const enum progress progress = sandbox_prepare(sandbox, relay->desired, &err);
    relay->admitting = progress == PROGRESS_DONE;
    reconciler->starting = progress == PROGRESS_WAITING;
    if (reconciler->starting)
        return;
    sync_set_in_force(reconciler->sync,
                      relay->admitting ? describe_in_force(sandbox, relay->desired) : NULL);
    if (relay->admitting)
        sync_set_status(reconciler->sync, "running", "");
    else
        report_failure(reconciler->sync, &err);
}

static void reconcile(struct reconciler *reconciler)
{
    const struct sandbox *sandbox = reconciler->relay->sandbox;
    const struct desired_state *desired = reconciler->relay->desired;
    const bool must_end = !desired->running || reconciler->ending ||
                          lifecycle_is_over(&sandbox->lifecycle, desired, sandbox->groups.boot);
    reconciler->starting = false;
    if (must_end && !end_lifecycle(reconciler))
        return;
    if (desired->running) {
        run_sandbox(reconciler);
    } else {
        sync_set_in_force(reconciler->sync, NULL);
        sync_set_status(reconciler->sync, "stopped", "");
    }
}

bool reconciler_is_applying(const struct reconciler *reconciler)
{
    return reconciler->starting && reconciler->applied != reconciler->relay->desired->version;
}

void reconciler_run(struct reconciler *reconciler)
{
    const bool was_applying = reconciler_is_applying(reconciler);
    reconcile(reconciler);
    relay_pause_accepting(reconciler->relay, reconciler->starting);
    if (reconciler->starting)
        return;
    reconciler->applied = reconciler->relay->desired->version;

    /* The portal ignored the status until now, so send it even if it has not changed. */
    if (was_applying) {
        reconciler->sync->has_changes = true;
        sync_soon(reconciler->sync);
    }
}

static void on_timer(void *context)
{
    reconciler_run(context);
}

void reconciler_resume(struct reconciler *reconciler)
{
    if (!reconciler->relay->desired->source || reconciler->stopped ||
        timer_running(&reconciler->timer))
        return;
    reconciler->timer = (struct timer){.fire = on_timer, .context = reconciler};
    timer_start(reconciler->relay->loop, &reconciler->timer, 0);
}

/* A step that failed is retried only with the next sync, which avoids a tight loop. */
void reconciler_review(struct reconciler *reconciler)
{
    const struct relay *relay = reconciler->relay;
    const struct sandbox *sandbox = relay->sandbox;
    const bool is_outdated =
        relay->admitting &&
        (sandbox_needs_restart(sandbox) ||
         (sandbox_has_old_folders(sandbox, relay->desired) && sandbox_is_idle(sandbox)));
    const bool can_go_on = reconciler->ending
                               ? sandbox_is_empty(sandbox) && !sandbox->lifecycle.wiper.pid &&
                                     sandbox->lifecycle.failure.code == ERROR_NONE
                               : reconciler->starting || is_outdated;
    if (can_go_on)
        reconciler_resume(reconciler);
}

void reconciler_stop(struct reconciler *reconciler)
{
    reconciler->stopped = true;
    timer_stop(&reconciler->timer);
}

#include "agent/reconcile.h"

#include "agent/sandbox/entry.h"
#include "base/clock.h"
#include "base/text.h"

#include <unistd.h>

static json_t *walls_of(const struct sandbox *sandbox)
{
    const bool container = agent_is_container(sandbox->settings);
    const json_t *limits = sandbox->limits.in_force;
    const struct {
        const char *name;
        bool stands;
    } walls[] = {
        {"account", geteuid() == 0},
        {"files", container},
        {"processes", container},
        {"network", container || sandbox->fenced},
        {"memory", json_number(limits, "memory_mb")},
        {"disk", json_number(limits, "disk_mb")},
        {"cpu", json_number(limits, "cpus")},
        {"process_count", json_number(limits, "processes")},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT(walls); i++)
        if (walls[i].stands)
            json_array_append_new(names, json_string(walls[i].name));
    return names;
}

/* Where this host does less than the walls promise. NULL if it does not. */
static json_t *gaps_of(const struct sandbox *sandbox)
{
    AUTO_STRLIST struct strlist gaps = {0};
    if (sandbox->firewall.exposed)
        strlist_add(&gaps, "this host cannot protect the firewall from a flush of nftables, which "
                           "would open it for up to 2 seconds");
    if (geteuid() == 0 && !agent_is_container(sandbox->settings) && !sandbox->strays.uid)
        strlist_add(&gaps, "the machine's services share this account, so a cut or a stop ends "
                           "only its sessions: give the sandbox an account of its own");
    return gaps.count ? json_from_texts(&gaps) : NULL;
}

json_t *facts_in_force(const struct sandbox *sandbox, const struct orders *orders)
{
    const json_t *life = sandbox->life.record;
    return json_pack("{soso*sO*sO*sssbsO*sssOss}", "walls", walls_of(sandbox), "wall_gaps",
                     gaps_of(sandbox), "limits", sandbox->limits.in_force, "limits_wanted",
                     sandbox->limits.wanted, "egress", json_text(sandbox->outlet.rules, "level"),
                     "model_blocked", json_flag(sandbox->outlet.rules, "model_blocked"), "folders",
                     json_object_get(life, "connected"), "location",
                     json_text(orders->claude, "location"), "notes", sandbox->notes, "started",
                     json_text(life, "started"));
}

void facts_add_gauges(const struct gate *gate, json_t *request)
{
    const struct sandbox *sandbox = gate->sandbox;
    const struct gauges *gauges = &sandbox->meter.gauges;
    if (!gate->admitting)
        return;
    json_object_set_new(request, "cpu_percent", json_integer(gauges->cpu_percent));
    json_object_set_new(request, "memory_bytes", json_integer(gauges->memory_bytes));
    if (gauges->disk_bytes >= 0)
        json_object_set_new(request, "disk_bytes", json_integer(gauges->disk_bytes));
    const int64_t working = GREATER(sandbox->meter.last_busy, sandbox->outlet.last_traffic);
    const int64_t visited = gate_last_used(gate);
    json_object_set_new(request, "idle_ms",
                        json_integer(clock_steady() - GREATER(working, visited)));
}

static void report_failure(struct sync *sync, const struct error *err)
{
    AUTO_FREE char *detail = error_sentence(err);
    sync_set_status(sync, "failed", detail);
}

/* True once nothing is left of it. */
static bool end_life(struct steward *steward)
{
    struct sandbox *sandbox = steward->gate->sandbox;
    struct sync *sync = steward->sync;
    steward->gate->admitting = false;
    gate_end_all(steward->gate, "stopped");
    sandbox_stop(sandbox);
    steward->ending = !sandbox_is_empty(sandbox) ||
                      !life_end(&sandbox->life,
                                life_judge_end(&sandbox->life, &sync->orders, sandbox->cells.boot));
    if (!steward->ending)
        return true;

    /* The portal must take it neither for ready, nor for stopped if that is what it waits for. */
    if (sandbox->life.wiper.failure.code != ERROR_NONE)
        report_failure(sync, &sandbox->life.wiper.failure);
    else if (sync->orders.running)
        sync_set_status(sync, "stopped", "its last run is still ending");
    else if (text_equal(sync->actual, "stopped"))
        sync_set_status(sync, "running", "");
    return false;
}

static void run_sandbox(struct steward *steward)
{
    struct gate *gate = steward->gate;
    struct sandbox *sandbox = gate->sandbox;
    if (sandbox_loses_folder(sandbox, gate->orders)) {
        gate_end_all(gate, "folder_change");
        sandbox_kill_programs(sandbox);
    }
    AUTO_ERROR struct error err = {0};
    const enum progress progress = sandbox_prepare(sandbox, gate->orders, &err);
    gate->admitting = progress == PROGRESS_DONE;
    steward->starting = progress == PROGRESS_WAITING;
    if (steward->starting)
        return;
    sync_set_in_force(steward->sync,
                      gate->admitting ? facts_in_force(sandbox, gate->orders) : NULL);
    if (gate->admitting)
        sync_set_status(steward->sync, "running", "");
    else
        report_failure(steward->sync, &err);
}

static void follow_orders(struct steward *steward)
{
    const struct sandbox *sandbox = steward->gate->sandbox;
    const struct orders *orders = steward->gate->orders;
    const bool must_end = !orders->running || steward->ending ||
                          life_is_over(&sandbox->life, orders, sandbox->cells.boot);
    steward->starting = false;
    if (must_end && !end_life(steward))
        return;
    if (orders->running) {
        run_sandbox(steward);
    } else {
        sync_set_in_force(steward->sync, NULL);
        sync_set_status(steward->sync, "stopped", "");
    }
}

bool steward_is_applying(const struct steward *steward)
{
    return steward->starting && steward->applied != steward->gate->orders->version;
}

void steward_obey(struct steward *steward)
{
    const bool was_applying = steward_is_applying(steward);
    follow_orders(steward);
    gate_hold_callers(steward->gate, steward->starting);
    if (steward->starting)
        return;
    steward->applied = steward->gate->orders->version;

    /* The portal ignored the status until now, so it is news even if it has not changed. */
    if (was_applying) {
        steward->sync->has_news = true;
        sync_soon(steward->sync);
    }
}

static void on_timer(void *context)
{
    steward_obey(context);
}

void steward_resume(struct steward *steward)
{
    if (!steward->gate->orders->source || steward->retired || timer_running(&steward->timer))
        return;
    steward->timer = (struct timer){.fire = on_timer, .context = steward};
    timer_start(steward->gate->loop, &steward->timer, 0);
}

/* What has failed is tried again only with the next orders, and so never in a tight loop. */
void steward_review(struct steward *steward)
{
    const struct gate *gate = steward->gate;
    const struct sandbox *sandbox = gate->sandbox;
    const bool is_outdated =
        gate->admitting &&
        (sandbox_lacks_keeper(sandbox) ||
         (sandbox_has_old_folders(sandbox, gate->orders) && sandbox_is_idle(sandbox)));
    const bool can_go_on = steward->ending
                               ? sandbox_is_empty(sandbox) && !sandbox->life.wiper.pid &&
                                     sandbox->life.wiper.failure.code == ERROR_NONE
                               : steward->starting || is_outdated;
    if (can_go_on)
        steward_resume(steward);
}

void steward_retire(struct steward *steward)
{
    steward->retired = true;
    timer_stop(&steward->timer);
}

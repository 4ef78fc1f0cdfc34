#include "agent/run.h"

#include "agent/cuts.h"
#include "agent/process/fd.h"
#include "agent/reconcile.h"
#include "agent/sandbox/disk_guard.h"
#include "agent/sandbox/set_aside.h"
#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A kill takes milliseconds. Waiting for it lets a single request report both the ended sessions
 * and the confirmed cut. */
#define KILL_TIMEOUT (SECOND / 20)
#define REPORT_TIMEOUT (2 * SECOND)
#define STOP_TIMEOUT (10 * SECOND)

struct agent {
    struct loop *loop;
    struct spool spool;
    struct usage usage;
    struct egress_events events;
    struct sync sync;
    struct sandbox sandbox;
    struct relay relay;
    struct reconciler reconciler;
    struct offload settings_check;
    struct set_aside set_aside;
    struct disk_guard disk_guard;
    json_t *pending_cuts;
    int parent; /* a pidfd, if the agent is ephemeral */
    bool stopping;
    struct error revocation;
};

static void on_report(void *context)
{
    struct agent *agent = context;
    sync_soon(&agent->sync);
}

/* Confirms cuts and continues a stop, now that processes have ended. */
static void report_progress(void *context)
{
    struct agent *agent = context;
    const struct process_groups *groups = &agent->sandbox.groups;
    const bool is_ending_work = sandbox_is_ending_work(&agent->sandbox);
    if (!is_ending_work)
        cuts_confirm(agent->pending_cuts, groups, &agent->spool);
    reconciler_review(&agent->reconciler);
    set_aside_report(&agent->set_aside);
    if (!is_ending_work && !groups_are_dying(groups))
        sync_hold(&agent->sync, 0);
}

static void on_progress(void *context)
{
    struct agent *agent = context;
    if (!agent->stopping)
        reconciler_resume(&agent->reconciler);
    report_progress(agent);
}

static void end_sessions(struct agent *agent)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (agent->sync.desired.end_sessions, i, item) {
        const char *id = json_string_value(item);
        struct process_group *group = id ? groups_find(&agent->sandbox.groups, id) : NULL;
        if (group) {
            relay_end_session(&agent->relay, id);
            group_kill(group);
        }
    }
}

/* Data that programs wrote while the lease had lapsed is still queued in their tunnels. It could
 * come from a blocked laptop, and a tunnel cannot be traced to one, so all of it is dropped. */
static void drop_queued_egress(struct agent *agent)
{
    struct egress_proxy *proxy = &agent->sandbox.proxy;
    if (!lease_holds(&proxy->lease) &&
        (json_object_size(agent->pending_cuts) > 0 || groups_are_dying(&agent->sandbox.groups)))
        egress_proxy_stop(proxy);
}

static void resume_egress(struct agent *agent)
{
    AUTO_ERROR struct error err = {0};
    if (!egress_proxy_set_lease(&agent->sandbox.proxy, &agent->sync.lease, &err))
        log_error(&err);
    if (agent->sync.desired.running)
        sandbox_set_lease(&agent->sandbox, &agent->sync.lease);
}

/* Connections are closed before any file is written, and resumed only after that. */
static void on_desired_state(void *context)
{
    struct agent *agent = context;
    cuts_begin(agent->pending_cuts, &agent->relay);
    end_sessions(agent);
    drop_queued_egress(agent);
    agent->events.window = GREATER(json_number(agent->sync.desired.egress, "window_ms"), SECOND);
    if (!agent->stopping) {
        reconciler_run(&agent->reconciler);
        resume_egress(agent);
    }
    relay_resume(&agent->relay);
    set_aside_apply(&agent->set_aside, &agent->sync.desired);
    sync_hold(&agent->sync, KILL_TIMEOUT);
    report_progress(agent);
}

/* The next sync restarts the proxy, which also limits how often a broken one is retried. */
static void on_proxy_lost(void *context)
{
    struct agent *agent = context;
    agent->relay.admitting = false;
}

static void on_disk_state(void *context)
{
    struct agent *agent = context;
    agent->sync.has_changes = true;
    sync_soon(&agent->sync);
}

static void describe(void *context, json_t *request)
{
    const struct agent *agent = context;
    reconciler_add_gauges(&agent->reconciler, request);
    json_set_text(request, "disk_state", disk_state_name(agent->disk_guard.state));
    if (reconciler_is_applying(&agent->reconciler))
        json_object_set_new(request, "applying", json_true());
}

static bool is_in_use(void *context)
{
    const struct agent *agent = context;
    return agent->relay.connections ||
           (agent->relay.last_accept && clock_steady() - agent->relay.last_accept < MINUTE);
}

static void on_revoked(void *context, const struct error *why)
{
    struct agent *agent = context;
    agent->stopping = true;
    reconciler_stop(&agent->reconciler);
    relay_close(&agent->relay, "cut");
    sandbox_stop(&agent->sandbox);
    error_set(&agent->revocation, why->code, "this VM has been revoked");
    error_set_next(&agent->revocation,
                   "Its sessions were ended, and its files are kept. To use "
                   "this machine again, add a new VM and join with a new folder.");
}

static void on_signal(void *context, UNUSED int number)
{
    struct agent *agent = context;
    agent->stopping = true;
}

static void on_parent_end(void *context, UNUSED int fd, UNUSED short events)
{
    struct agent *agent = context;
    fd_drop(agent->loop, &agent->parent);
    agent->stopping = true;
}

/* Watches the parent with a pidfd. An inherited death signal would leave no time to clean up. */
static bool follow_parent(struct agent *agent, struct error *err)
{
    const pid_t parent = getppid();
    agent->parent = pidfd_open(parent, 0);
    if (agent->parent < 0 || getppid() != parent || prctl(PR_SET_PDEATHSIG, 0) != 0)
        return fail(err, ERROR_FAILED, "cannot watch the parent process: %s", strerror(errno));
    loop_watch(agent->loop, agent->parent, POLLIN, on_parent_end, agent);
    return true;
}

/* An sshd ends by itself once its connection has closed. */
static bool is_settling(const struct agent *agent)
{
    for (const struct process_group *group = agent->sandbox.groups.first; group;
         group = group->next)
        if (group->leader && !group_is_infra(group))
            return true;
    return sync_is_delivering(&agent->sync);
}

static bool is_killing(const struct agent *agent)
{
    return groups_are_dying(&agent->sandbox.groups) || sandbox_is_ending_work(&agent->sandbox);
}

static bool is_wiping(const struct agent *agent)
{
    return agent->sandbox.lifecycle.wiper.pid != 0;
}

static void wait_while(struct agent *agent, bool (*busy)(const struct agent *), int64_t timeout)
{
    struct timer deadline = {0};
    timer_start(agent->loop, &deadline, timeout);
    while (busy(agent) && timer_running(&deadline))
        loop_turn(agent->loop);
    timer_stop(&deadline);
}

static void shut_down(struct agent *agent)
{
    reconciler_stop(&agent->reconciler);
    relay_close(&agent->relay, "agent_stopped");
    if (agent->sandbox.ephemeral)
        sandbox_stop(&agent->sandbox);
    egress_proxy_stop(&agent->sandbox.proxy);
    egress_events_stop(&agent->events);
    wait_while(agent, is_settling, REPORT_TIMEOUT);

    /* Only an infra process can be left. A restart is not a stop, so unmanaged work continues. */
    if (sandbox_is_idle(&agent->sandbox))
        sandbox_kill_programs(&agent->sandbox);
    wait_while(agent, is_killing, STOP_TIMEOUT);
    if (sandbox_is_empty(&agent->sandbox) && agent->revocation.code != ERROR_NONE)
        lifecycle_end(&agent->sandbox.lifecycle, SET_ASIDE_VM_REVOKED);
    else if (sandbox_is_empty(&agent->sandbox))
        lifecycle_leave(&agent->sandbox.lifecycle);
    wait_while(agent, is_wiping, STOP_TIMEOUT);
    if (agent->sandbox.ephemeral || agent->revocation.code != ERROR_NONE)
        sandbox_decommission(&agent->sandbox);
    AUTO_ERROR struct error err = {0};
    if (!spool_save(&agent->spool, &err))
        log_error(&err);
}

/* Only a warning, since an agent that runs can still cut, and tell the portal what is wrong. */
static void check_settings(void *folder)
{
    AUTO_ERROR struct error warning = {0};
    if (!agent_settings_check(folder, &warning))
        log_warning(&warning);
}

static void on_settings_checked(UNUSED void *context, void *folder)
{
    free(folder);
}

/* On a thread, because agent.conf may name a path on a mount that hangs. */
static void start_settings_check(struct agent *agent)
{
    static const struct offload_work work = {check_settings, free, .done = on_settings_checked};
    offload_start(&agent->settings_check, agent->loop, &work,
                  xstrdup(agent->sandbox.settings->folder), agent);
}

static bool start(struct agent *agent, struct endpoint *endpoint, struct error *err)
{
    const char *folder = agent->sandbox.settings->folder;
    loop_on_signal(agent->loop, SIGTERM, on_signal, agent);
    loop_on_signal(agent->loop, SIGINT, on_signal, agent);
    loop_on_signal(agent->loop, SIGHUP, on_signal, agent);

    /* If SIGCHLD were ignored, children would be reaped unseen, and their ids could be reused. */
    signal(SIGCHLD, SIG_DFL);
    if ((agent->sandbox.ephemeral && !follow_parent(agent, err)) ||
        !spool_open(&agent->spool, folder, err) || !sandbox_open(&agent->sandbox, err) ||
        !sync_start(&agent->sync, err) || !relay_open(&agent->relay, endpoint, err))
        return false;
    sandbox_restore(&agent->sandbox, agent->sync.vm);
    start_settings_check(agent);
    usage_start(&agent->usage);
    disk_guard_start(&agent->disk_guard);
    egress_events_start(&agent->events);
    AUTO_FREE char *where = endpoint_format(endpoint);
    log_line("listening on %s", where);
    return true;
}

bool agent_run(const struct agent_settings *settings, struct endpoint endpoint, bool ephemeral,
               struct error *err)
{
    struct loop *loop = loop_new();
    struct agent agent = {
        .loop = loop,
        .spool = {.added = on_report, .context = &agent},
        .usage = {loop, .spool = &agent.spool},
        .events = {loop, .spool = &agent.spool},
        .sync = {loop, settings, &agent.spool, on_desired_state, on_revoked, describe, is_in_use,
                 .context = &agent},
        .sandbox = {settings,
                    {loop, .emptied = report_progress, .context = &agent},
                    {loop, &agent.usage, &agent.events, on_proxy_lost, .context = &agent},
                    {loop, settings, report_progress, .context = &agent},
                    {loop, &agent.sandbox.groups, .gauges.disk_bytes = -1},
                    ephemeral,
                    on_progress,
                    .context = &agent},
        .reconciler = {&agent.relay, .sync = &agent.sync},
        .relay = {loop, &agent.sync.desired, &agent.sync.lease, &agent.sandbox, &agent.spool,
                  .listener = -1},
        .set_aside = {loop, settings, .spool = &agent.spool},
        .disk_guard = {loop, &agent.sandbox, on_disk_state, .context = &agent},
        .pending_cuts = json_object(),
        .parent = -1,
    };
    if (start(&agent, &endpoint, err)) {
        while (!agent.stopping)
            loop_turn(loop);
        shut_down(&agent);
        if (agent.revocation.code != ERROR_NONE && sandbox_is_empty(&agent.sandbox))
            sync_send_final_report(&agent.sync);
        if (agent.revocation.code != ERROR_NONE)
            error_copy(err, &agent.revocation);
    }
    offload_abandon(&agent.settings_check);
    sandbox_close(&agent.sandbox, agent.sync.vm);
    disk_guard_stop(&agent.disk_guard);
    set_aside_close(&agent.set_aside);
    usage_stop(&agent.usage);
    sync_stop(&agent.sync);
    spool_close(&agent.spool);
    json_decref(agent.pending_cuts);
    error_clear(&agent.revocation);
    fd_close(&agent.parent);
    loop_free(loop);
    return err->code == ERROR_NONE;
}

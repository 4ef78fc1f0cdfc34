#include "agent/run.h"

#include "agent/cuts.h"
#include "agent/process/fd.h"
#include "agent/reconcile.h"
#include "agent/sandbox/disk_guard.h"
#include "agent/sandbox/entry.h"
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

/* A kill takes milliseconds. Waiting for it lets one request, on a connection that is open
 * already, carry both the ends of the sessions and the confirmation. */
#define KILL_PATIENCE (SECOND / 20)
#define REPORT_PATIENCE (2 * SECOND)
#define STOP_PATIENCE (10 * SECOND)

struct agent {
    struct loop *loop;
    struct spool spool;
    struct usage usage;
    struct visits visits;
    struct sync sync;
    struct sandbox sandbox;
    struct gate gate;
    struct steward steward;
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

/* Tells the portal what has become true now that processes have gone. */
static void take_stock(void *context)
{
    struct agent *agent = context;
    const struct cells *cells = &agent->sandbox.cells;
    const bool has_strays = agent->sandbox.strays.awaited;
    if (!has_strays)
        cuts_confirm(agent->pending_cuts, cells, &agent->spool);
    steward_review(&agent->steward);
    set_aside_report(&agent->set_aside);
    if (!has_strays && !cells_are_dying(cells))
        sync_hold(&agent->sync, 0);
}

static void on_progress(void *context)
{
    struct agent *agent = context;
    if (!agent->stopping)
        steward_resume(&agent->steward);
    take_stock(agent);
}

static void end_sessions(struct agent *agent)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (agent->sync.orders.end_sessions, i, item) {
        const char *id = json_string_value(item);
        struct cell *cell = id ? cells_find(&agent->sandbox.cells, id) : NULL;
        if (cell) {
            gate_end_session(&agent->gate, id);
            cell_kill(cell);
        }
    }
}

/* What programs wrote to their tunnels while the sandbox was locked is still queued there. None of
 * it may leave if it could be a blocked laptop's, and a tunnel does not tell whose it is. */
static void drop_queued_egress(struct agent *agent)
{
    struct outlet *outlet = &agent->sandbox.outlet;
    if (!lease_holds(&outlet->lease) &&
        (json_object_size(agent->pending_cuts) > 0 || cells_are_dying(&agent->sandbox.cells)))
        outlet_stop(outlet);
}

static void resume_egress(struct agent *agent)
{
    AUTO_ERROR struct error err = {0};
    if (!outlet_set_lease(&agent->sandbox.outlet, &agent->sync.lease, &err))
        log_error(&err);
    if (agent->sync.orders.running)
        firewall_set_lease(&agent->sandbox.firewall, &agent->sync.lease);
}

/* Connections are closed before any file is written, and resumed only after that. */
static void on_orders(void *context)
{
    struct agent *agent = context;
    cuts_begin(agent->pending_cuts, &agent->gate);
    end_sessions(agent);
    drop_queued_egress(agent);
    agent->visits.window = GREATER(json_number(agent->sync.orders.egress, "window_ms"), SECOND);
    if (!agent->stopping) {
        steward_obey(&agent->steward);
        resume_egress(agent);
    }
    gate_resume(&agent->gate);
    set_aside_obey(&agent->set_aside, &agent->sync.orders);
    sync_hold(&agent->sync, KILL_PATIENCE);
    take_stock(agent);
}

/* The next orders start another, which also keeps one that cannot run from being tried too often.
 */
static void on_outlet_lost(void *context)
{
    struct agent *agent = context;
    agent->gate.admitting = false;
}

static void on_disk_state(void *context)
{
    struct agent *agent = context;
    agent->sync.has_news = true;
    sync_soon(&agent->sync);
}

static void describe(void *context, json_t *request)
{
    const struct agent *agent = context;
    facts_add_gauges(&agent->gate, request);
    json_set_text(request, "disk_state", disk_state_name(agent->disk_guard.state));
    if (steward_is_applying(&agent->steward))
        json_object_set_new(request, "applying", json_true());
}

static bool is_in_use(void *context)
{
    const struct agent *agent = context;
    return agent->gate.connections ||
           (agent->gate.last_knock && clock_steady() - agent->gate.last_knock < MINUTE);
}

static void on_revoked(void *context, const struct error *why)
{
    struct agent *agent = context;
    agent->stopping = true;
    steward_retire(&agent->steward);
    gate_close(&agent->gate, "cut");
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

/* A death signal that the parent asked for would leave no time to clean up. */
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
    for (const struct cell *cell = agent->sandbox.cells.first; cell; cell = cell->next)
        if (cell->leader && !sandbox_is_keeper(cell))
            return true;
    return sync_is_delivering(&agent->sync);
}

static bool is_killing(const struct agent *agent)
{
    return cells_are_dying(&agent->sandbox.cells) || agent->sandbox.strays.awaited;
}

static bool is_wiping(const struct agent *agent)
{
    return agent->sandbox.life.wiper.pid != 0;
}

static void wait_while(struct agent *agent, bool (*busy)(const struct agent *), int64_t patience)
{
    struct timer deadline = {0};
    timer_start(agent->loop, &deadline, patience);
    while (busy(agent) && timer_running(&deadline))
        loop_turn(agent->loop);
    timer_stop(&deadline);
}

static void wind_down(struct agent *agent)
{
    steward_retire(&agent->steward);
    gate_close(&agent->gate, "agent_stopped");
    if (agent->sandbox.ephemeral)
        sandbox_stop(&agent->sandbox);
    outlet_stop(&agent->sandbox.outlet);
    visits_stop(&agent->visits);
    wait_while(agent, is_settling, REPORT_PATIENCE);

    /* This ends only a container's keeper. A restart is no stop, so a vm's other work goes on. */
    if (sandbox_is_idle(&agent->sandbox))
        sandbox_kill_programs(&agent->sandbox);
    wait_while(agent, is_killing, STOP_PATIENCE);
    if (sandbox_is_empty(&agent->sandbox) && agent->revocation.code != ERROR_NONE)
        life_end(&agent->sandbox.life, SET_ASIDE_VM_REVOKED);
    else if (sandbox_is_empty(&agent->sandbox))
        life_leave(&agent->sandbox.life);
    wait_while(agent, is_wiping, STOP_PATIENCE);
    if (agent->sandbox.ephemeral || agent->revocation.code != ERROR_NONE)
        sandbox_unfence(&agent->sandbox);
    AUTO_ERROR struct error err = {0};
    if (!spool_save(&agent->spool, &err))
        log_error(&err);
}

/* Only a warning, since an agent that runs can still cut, and tell the portal what is wrong. */
static void check_settings(void *folder)
{
    AUTO_ERROR struct error doubt = {0};
    if (!agent_settings_check(folder, &doubt))
        log_warning(&doubt);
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

    /* Were it ignored, children would be reaped unseen, and their ids could come to be others'. */
    signal(SIGCHLD, SIG_DFL);
    if ((agent->sandbox.ephemeral && !follow_parent(agent, err)) ||
        !spool_open(&agent->spool, folder, err) || !sandbox_open(&agent->sandbox, err) ||
        !sync_start(&agent->sync, err) || !gate_open(&agent->gate, endpoint, err))
        return false;
    sandbox_fence(&agent->sandbox, agent->sync.vm);
    start_settings_check(agent);
    usage_start(&agent->usage);
    disk_guard_start(&agent->disk_guard);
    visits_start(&agent->visits);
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
        .visits = {loop, .spool = &agent.spool},
        .sync = {loop, settings, &agent.spool, on_orders, on_revoked, describe, is_in_use,
                 .context = &agent},
        .sandbox = {settings,
                    {loop, .emptied = take_stock, .context = &agent},
                    {loop, &agent.usage, &agent.visits, on_outlet_lost, .context = &agent},
                    {loop, settings, take_stock, .context = &agent},
                    {loop, &agent.sandbox.cells, .gauges.disk_bytes = -1},
                    ephemeral,
                    on_progress,
                    &agent,
                    .door = -1},
        .steward = {&agent.gate, .sync = &agent.sync},
        .gate = {loop, &agent.sync.orders, &agent.sync.lease, &agent.sandbox, &agent.spool,
                 .listener = -1},
        .set_aside = {loop, settings, .spool = &agent.spool},
        .disk_guard = {loop, &agent.sandbox, on_disk_state, .context = &agent},
        .pending_cuts = json_object(),
        .parent = -1,
    };
    if (start(&agent, &endpoint, err)) {
        while (!agent.stopping)
            loop_turn(loop);
        wind_down(&agent);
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

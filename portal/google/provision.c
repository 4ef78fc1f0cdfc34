/* Taking the steps of every run that is under way, a turn at a time and by turns. */
#include "base/clock.h"
#include "base/text.h"
#include "portal/google/machine_store.h"
#include "portal/google/operations.h"
#include "portal/google/steps.h"
#include "portal/users/store.h"

#include <string.h>

#define DESCRIBE(name, ...)                                                                        \
    static char *name(UNUSED const struct google_settings *settings,                               \
                      UNUSED const struct provision *run)                                          \
    {                                                                                              \
        return xasprintf(__VA_ARGS__);                                                             \
    }

DESCRIBE(of_billing, "link it to %s", settings->billing_account)
DESCRIBE(of_services, "enable Vertex AI, Compute Engine, IAM and Cloud Logging")
DESCRIBE(of_logs, "turn on Vertex AI's data-access logs")
DESCRIBE(of_account, "create " VM_ACCOUNT_ID ", which may only call models")
DESCRIBE(of_script, "have it %sjoin when it starts",
         *settings->install_script ? "install and " : "")
DESCRIBE(of_join, "wait for its agent")

static char *of_project(const struct google_settings *settings, const struct provision *run)
{
    return run->adopts_project
               ? xasprintf("adopt %s", run->project)
               : xasprintf("create %s in folder %s", run->project, settings->folder);
}

static char *of_network(const struct google_settings *settings, const struct provision *run)
{
    return run->adopts_machine ? xstrdup("leave the adopted VM's as it is")
                               : xasprintf("attach it to the Shared VPC of subnetwork %s",
                                           strrchr(settings->subnetwork, '/') + 1);
}

static char *of_vm(const struct google_settings *settings, const struct provision *run)
{
    struct machine_name name = {0};
    machine_parse(run->machine, &name);
    return run->adopts_machine ? xasprintf("adopt %s in %s", name.instance, name.zone)
                               : xasprintf("create %s in %s: %s, no public address", name.instance,
                                           name.zone, settings->machine_type);
}

const struct step steps[] = {
    {"project", "Project", of_project, take_project},
    {"billing", "Billing", of_billing, take_billing},
    {"services", "APIs", of_services, take_services},
    {"logs", "Logs", of_logs, take_logs},
    {"account", "Account", of_account, take_account},
    {"network", "Network", of_network, take_network},
    {STEP_VM, "VM", of_vm, take_vm},
    {"script", "Start-up", of_script, take_script},
    {STEP_JOIN, "Join", of_join, take_join},
};

const size_t step_count = COUNT(steps);

const struct step *step_named(const char *name)
{
    for (size_t i = 0; i < COUNT(steps); i++)
        if (text_equal(steps[i].name, name))
            return &steps[i];
    return steps;
}

void step_enter(struct provision *run, const struct step *step, int64_t now)
{
    string_set(&run->step, step->name);
    string_set(&run->operation, "");
    string_set(&run->error, "");
    string_set(&run->fix, "");
    run->step_began = run->due = now;
    run->failures = 0;
}

bool turn_done(struct turn *turn)
{
    return turn->done = true;
}

bool turn_done_noting(struct turn *turn, bool needed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = xvasprintf(format, arguments);
    va_end(arguments);
    json_set_text(turn->run->notes, turn->run->step, needed ? note : NULL);
    return turn_done(turn);
}

#define STEP_TIMEOUT (15 * MINUTE)

enum {
    MOST_FAILURES = 8 /* in a row, of those that may pass: about three minutes */
};

struct finding {
    struct provision run;
    struct error obstacle;
};

static bool find_next(void *context, struct store *store, struct error *err)
{
    struct finding *found = context;
    if (!store_next_provision(store, &found->run, err))
        return false;
    if (found->run.user)
        store_check_not_blocked(store, found->run.user, &found->obstacle);
    return true;
}

static bool save(void *context, struct store *store, struct error *err)
{
    const struct provision *run = context;
    if (run->state == PROVISION_FAILED && !store_abandon_machine(store, run->machine, err))
        return false;
    return run->state == PROVISION_RUNNING
               ? store_save_provision(store, run, err)
               : store_announce_provision(store, BY_PORTAL, run, run->error, err);
}

static bool check_timeout(const struct turn *turn, struct error *err)
{
    const bool joins = text_equal(turn->run->step, STEP_JOIN);
    const int64_t timeout = joins ? turn->settings->join_wait : STEP_TIMEOUT;
    if (turn->done || clock_now() - turn->run->step_began < timeout)
        return true;
    error_set(err, ERROR_FAILED, "%s in %s", joins ? "no agent joined" : "Google did not finish it",
              clock_span_words(timeout).text);
    return joins && advise(err,
                           "Check that it can reach the portal, and read its log: gcloud compute "
                           "instances get-serial-port-output %s --zone %s --project %s",
                           turn->machine.instance, turn->machine.zone, turn->machine.project);
}

static bool take_turn(struct turn *turn, struct error *err)
{
    struct provision *run = turn->run;
    if (!machine_parse(run->machine, &turn->machine))
        return fail(err, ERROR_FAILED, "\"%s\" is not the name of a machine", run->machine);
    return operation_follow(turn->client, &run->operation, err) &&
           (*run->operation || step_named(run->step)->take(turn, err)) && check_timeout(turn, err);
}

static void note_success(struct provision *run, bool done)
{
    const struct step *next = step_named(run->step) + 1;
    const int64_t now = clock_now();
    if (done && next < steps + step_count) {
        step_enter(run, next, now);
        return;
    }
    string_set(&run->error, "");
    string_set(&run->fix, "");
    run->state = done ? PROVISION_DONE : PROVISION_RUNNING;
    run->due = now + (done ? 0 : operation_pause(now - run->step_began));
}

static void note_failure(struct provision *run, const struct error *fault)
{
    const bool may_pass = fault->code == ERROR_UNREACHABLE && ++run->failures < MOST_FAILURES;
    string_set(&run->error, fault->cause);
    string_set(&run->fix, fault->next ? fault->next : "");
    run->state = may_pass ? PROVISION_RUNNING : PROVISION_FAILED;
    run->due = clock_now() + (may_pass ? backoff(run->failures, 2 * SECOND, MINUTE) : 0);
}

static void finding_free(struct finding *found)
{
    provision_free(&found->run);
    error_clear(&found->obstacle);
}

bool provision_round(const struct worker_context *worker, int64_t *delay, struct error *err)
{
    AUTO(finding_free) struct finding found = {0};
    struct provision *run = &found.run;
    if (!pool_call(worker->pool, LANE_READ, find_next, &found, err))
        return false;
    *delay = run->user ? run->due - clock_now() : HOUR;
    if (*delay > 0)
        return true;

    /* Time that the run spent waiting for the portal is not held against the step. */
    run->step_began -= *delay;
    struct turn turn = {worker, worker->client, worker->client->settings, .run = run};
    if (found.obstacle.code == ERROR_NONE && take_turn(&turn, &found.obstacle))
        note_success(run, turn.done);
    else if (found.obstacle.code != ERROR_CANCELLED)
        note_failure(run, &found.obstacle);
    return pool_call(worker->pool, LANE_WRITE, save, run, err);
}

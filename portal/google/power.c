/* Starts and stops machines to match the desired state of their VMs, and follows their status. The
 * portal acts only when the desired state changes, so it never undoes what someone did in Google's
 * console. */
#include "api/model/machine.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/google/machine_store.h"
#include "portal/google/operations.h"
#include "portal/google/workers.h"

/* Compute Engine restarts a machine by itself after a fault of its host. */
#define SECOND_LOOK MINUTE
/* A status of our own, for a machine that is to be stopped and has been deleted. */
#define GONE "DELETED"

/* In any other status it is on its way to one of these. */
static const struct move {
    const char *aim;
    const char *status;
    const char *verb; /* NULL if it is there */
} moves[] = {
    {"running", "RUNNING", NULL},    {"running", "TERMINATED", "start"},
    {"running", "STOPPED", "start"}, {"running", "SUSPENDED", "resume"},
    {"stopped", "TERMINATED", NULL}, {"stopped", "STOPPED", NULL},
    {"stopped", "RUNNING", "stop"},  {"stopped", "SUSPENDED", "stop"},
    {"stopped", GONE, NULL},
};

struct look {
    struct machine machine;
    bool found_off;
    bool is_stopping; /* a stop is wanted, and had not been carried out as this look began */
};

static const struct move *move_for(const char *aim, const char *status)
{
    for (size_t i = 0; i < COUNT(moves); i++)
        if (text_equal(moves[i].aim, aim) && text_equal(moves[i].status, status))
            return &moves[i];
    return NULL;
}

static bool is_off(const char *status)
{
    const struct move *move = move_for("stopped", status);
    return move && !move->verb;
}

static bool find_next(void *context, struct store *store, struct error *err)
{
    return store_next_machine(store, &((struct look *)context)->machine, err);
}

static bool save(void *context, struct store *store, struct error *err)
{
    const struct look *look = context;
    if (look->is_stopping)
        store_use_reserve(store);
    return store_save_machine(store, &look->machine, err) &&
           (!look->found_off || store_note_machine_off(store, &look->machine, err));
}

/* A machine with a Local SSD is not stopped unless the request says what becomes of that. */
static bool make_move(struct client *client, struct machine *machine, const char *verb,
                      struct error *err)
{
    AUTO_FREE char *scope = machine_scope(machine->path);
    AUTO_FREE char *path = compute_change_path(machine->path, verb);
    AUTO_FREE char *permission = xasprintf("compute.instances.%s", verb);
    const struct request request = {API_COMPUTE, permission, .bodiless = true};
    const char *more = text_equal(verb, "stop") ? "&discardLocalSsd=false" : "";
    return operation_begin_in(scope, client_call(client, request, err, "%s%s", path, more),
                              &machine->operation, err);
}

static bool look_at(struct client *client, struct look *look, struct error *err)
{
    struct machine *machine = &look->machine;
    machine->due = clock_now() + operation_pause(clock_now() - machine->aimed);
    if (!operation_follow(client, &machine->operation, err) || *machine->operation)
        return err->code == ERROR_NONE;
    AUTO_JSON json_t *instance =
        client_call(client, (struct request){API_COMPUTE, .permission = "compute.instances.get"},
                    err, "/compute/v1/%s?fields=status", machine->path);
    if (!instance && (err->code != ERROR_NOT_FOUND || !text_equal(machine->aim, "stopped")))
        return false;
    const bool was_off = is_off(machine->status);
    string_set(&machine->status, instance ? json_text(instance, "status") : GONE);
    machine->checked = clock_now();
    const struct move *move = move_for(machine->aim, machine->status);
    if (!machine->reached && (!move || move->verb))
        return !move || make_move(client, machine, move->verb, err);

    const bool in_doubt =
        text_equal(machine->aim, "running") && is_off(machine->status) && !was_off;
    const int64_t every = client->settings->status_every;
    look->found_off = is_off(machine->status) && !in_doubt;
    machine->reached = machine->reached ? machine->reached : machine->checked;
    machine->due = machine->checked + (in_doubt ? LESSER(every, SECOND_LOOK) : every);
    machine->failures = 0;
    string_set(&machine->error, "");
    return true;
}

/* Saved before any call, so that a start or stop which a restart interrupts is not taken for
 * someone else's. */
static bool record_intent(const struct worker_context *worker, struct look *look, struct error *err)
{
    struct machine *machine = &look->machine;
    if (text_equal(machine->aim, machine->wanted))
        return true;
    string_set(&machine->aim, machine->wanted);
    string_set(&machine->error, "");
    machine->aimed = clock_now();
    machine->reached = machine->failures = 0;
    return pool_call(worker->pool, LANE_WRITE, save, look, err);
}

static void look_free(struct look *look)
{
    machine_free(&look->machine);
}

bool power_round(const struct worker_context *worker, int64_t *delay, struct error *err)
{
    AUTO(look_free) struct look look = {0};
    AUTO_ERROR struct error fault = {0};
    struct machine *machine = &look.machine;
    if (!pool_call(worker->pool, LANE_SEARCH, find_next, &look, err))
        return false;
    *delay = machine->vm_id ? machine->due - clock_now() : HOUR;
    if (*delay > 0)
        return true;
    look.is_stopping = text_equal(machine->wanted, "stopped") &&
                       !(text_equal(machine->aim, "stopped") && machine->reached);
    if (!record_intent(worker, &look, err))
        return false;
    if (!look_at(worker->client, &look, &fault) && fault.code != ERROR_CANCELLED) {
        string_release(&machine->error);
        machine->error = error_sentence(&fault);
        machine->due = clock_now() + backoff(++machine->failures, 4 * SECOND, 15 * MINUTE);
    }
    return pool_call(worker->pool, LANE_WRITE, save, &look, err);
}

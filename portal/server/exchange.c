#include "portal/server/exchange.h"

#include "base/clock.h"
#include "base/log.h"
#include "portal/dispatch/features.h"
#include "portal/dispatch/router.h"
#include "portal/jobs/scheduler.h"

#include <stdlib.h>

/* Time in the queue counts too, so a provider that hangs cannot make the queue grow for ever. */
#define OUTSIDE_TIMEOUT (20 * SECOND)
enum {
    LONG_BODY_BYTES = 32 << 10
};

struct exchange {
    struct service *service;
    struct evhttp_request *request;
    struct call call;
    struct job job;
    struct error error;
    char *reply;
    json_t *refusal;
    failure_handler *on_failure;
    bool contact_is_due;
    bool traced;
    uint64_t wake_count;
};

static void finish(void *context, const struct error *lost)
{
    struct exchange *exchange = context;
    if (lost)
        job_log_failure(lost);
    if (exchange->refusal && (lost || !exchange->traced))
        refusals_put_back(exchange->service->refusals, exchange->refusal);
    if (exchange->error.code == ERROR_FAILED)
        log_error(&exchange->error);
    wire_answer(exchange->request, &exchange->call, exchange->reply, &exchange->error);
    call_free(&exchange->call);
    error_clear(&exchange->error);
    string_wipe(&exchange->reply);
    json_decref(exchange->refusal);
    exchange->service->exchanges--;
    free(exchange);
}

static bool write_trace(void *context, struct store *store)
{
    struct exchange *exchange = context;
    struct call *call = &exchange->call;
    const struct features *features = call->portal->features;
    AUTO_ERROR struct error err = {0};
    call->store = store;
    exchange->traced =
        (!exchange->refusal || features->log_refusal(store, exchange->refusal, &err)) &&
        (!exchange->on_failure || exchange->on_failure(call, &exchange->error, &err)) &&
        (!exchange->contact_is_due || features->note_contact(call, &err));
    if (!exchange->traced)
        job_log_failure(&err);
    return exchange->traced;
}

static void resume(void *context, bool touched)
{
    struct exchange *exchange = context;
    stopwatch_start(&exchange->call.stopwatch);
    if (!touched && exchange->reply) {
        finish(exchange, NULL);
        return;
    }
    exchange->call.wait = 0;
    exchange->call.has_waited = true;
    string_wipe(&exchange->reply);
    pool_submit(exchange->service->pool, touched ? LANE_READ : LANE_AGENTS, &exchange->job);
}

/* A refusal, or a laptop's call, is recorded before the reply is sent. */
static void conclude(void *context, const struct error *lost)
{
    struct exchange *exchange = context;
    if (lost && exchange->error.code != ERROR_FAILED)
        error_copy(&exchange->error, lost);
    const struct call *call = &exchange->call;
    wire_note_caller(exchange->request, call, &exchange->error);
    if (exchange->error.code == ERROR_NONE && call->needs_writer) {
        exchange->call.needs_writer = false;
        exchange->call.may_write = true;
        exchange->call.wait = 0;
        pool_submit(exchange->service->pool, LANE_WRITE, &exchange->job);
        return;
    }
    if (exchange->error.code == ERROR_NONE && call->wait) {
        stopwatch_stop(&exchange->call.stopwatch);
        long_polls_add(
            exchange->service->polls,
            (struct wait){call->holder.id, exchange->wake_count, call->wait, resume, exchange});
        return;
    }
    if (exchange->error.code == ERROR_NONE && call->follow_up) {
        scheduler_await(exchange->service->scheduler, call->follow_up, finish, exchange);
        return;
    }
    if (error_exit_code(exchange->error.code) == EXIT_REFUSED && !exchange->call.keep_changes)
        exchange->refusal =
            refusals_note(exchange->service->refusals, &exchange->call, exchange->error.code);
    if (exchange->error.code != ERROR_NONE)
        exchange->on_failure = call->portal->features->failure_handler_for(call, &exchange->error);
    if (!exchange->refusal && !exchange->on_failure && !exchange->contact_is_due) {
        finish(exchange, NULL);
        return;
    }
    exchange->job = (struct job){write_trace, finish, .context = exchange};
    pool_submit(exchange->service->pool, LANE_WRITE, &exchange->job);
}

static bool run(void *context, struct store *store)
{
    struct exchange *exchange = context;
    struct call *call = &exchange->call;
    call->store = store;
    /* A queue of searches could hold up a stop for minutes. */
    if (exchange->service->stopping && reading_lane(call) != LANE_READ)
        return fail(&exchange->error, ERROR_UNREACHABLE, STOPPING);
    if (!route_run(call, &exchange->error))
        return call->keep_changes;
    if (call->route->mode == CALLS_OUT || call->needs_writer)
        return true;
    exchange->reply = call->reply ? json_encode(call->reply) : NULL;
    /* Freed here, because every request has to pass the event loop's thread. */
    json_release(&call->body);
    if (!call->route->for_browser)
        json_release(&call->reply);
    exchange->contact_is_due = call->portal->features->contact_is_due(call);
    return true;
}

static bool run_after(void *context, struct store *store)
{
    struct exchange *exchange = context;
    exchange->call.store = store;
    if (!route_resume(&exchange->call, &exchange->error))
        return exchange->call.keep_changes;
    exchange->reply = json_encode(exchange->call.reply);
    return true;
}

static void come_back(void *context, UNUSED const struct error *lost)
{
    struct exchange *exchange = context;
    exchange->job = (struct job){run_after, conclude, .context = exchange};
    pool_submit(exchange->service->pool, LANE_WRITE, &exchange->job);
}

static bool run_outside(void *context, struct store *none)
{
    struct exchange *exchange = context;
    struct call *call = &exchange->call;
    call->store = none;
    if (exchange->service->stopping)
        return fail(&call->outside.error, ERROR_UNREACHABLE, STOPPING);
    return call->route->outside(call, &call->outside.error);
}

static void go_outside(void *context, const struct error *lost)
{
    struct exchange *exchange = context;
    if (lost || exchange->error.code != ERROR_NONE) {
        conclude(exchange, lost);
        return;
    }
    exchange->call.outside.deadline = clock_steady() + OUTSIDE_TIMEOUT;
    exchange->job = (struct job){run_outside, come_back, .context = exchange};
    pool_submit(exchange->service->pool, LANE_OUTSIDE, &exchange->job);
}

static struct exchange *exchange_new(struct service *service, struct evhttp_request *request,
                                     struct call *call)
{
    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    *exchange =
        (struct exchange){service, request, *call, .job = {run, conclude, .context = exchange},
                          .wake_count = long_polls_wake_count(service->polls)};
    if (call->route->mode == CALLS_OUT)
        exchange->job.done = go_outside;
    *call = (struct call){0};
    service->exchanges++;
    return exchange;
}

enum lane reading_lane(const struct call *call)
{
    if (call->route->bulky)
        return LANE_BACKGROUND;
    return call_parameter(call, "q") || call->route->costly ? LANE_SEARCH : LANE_READ;
}

/* A reader refuses an unauthenticated caller, and does any work that can come before the change, so
 * that neither takes the writer's time. */
static enum lane first_lane(const struct call *call)
{
    const struct route *route = call->route;
    if (route->mode == MOSTLY_READS)
        return LANE_AGENTS;
    if (route->mode == READS || (!call->peer.trusted && route->audience != FOR_ANYONE))
        return reading_lane(call);
    const bool is_long = route->mode != CALLS_OUT && strlen(call->raw_body) > LONG_BODY_BYTES;
    return route->prepare || is_long ? LANE_READ : LANE_WRITE;
}

void exchange_start(struct service *service, struct evhttp_request *request, struct call *call)
{
    const enum lane lane = first_lane(call);
    call->may_write = lane == LANE_WRITE;
    connection_pause(connection_of(request), false);
    pool_submit(service->pool, lane, &exchange_new(service, request, call)->job);
}

void exchange_fail(struct service *service, struct evhttp_request *request, struct call *call,
                   const struct error *err)
{
    struct exchange *exchange = exchange_new(service, request, call);
    error_copy(&exchange->error, err);
    conclude(exchange, NULL);
}

#include "portal/server/monitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/db/vitals.h"
#include "portal/dispatch/features.h"
#include "portal/metrics/exposition.h"
#include "portal/metrics/requests.h"
#include "portal/server/connection.h"
#include "portal/server/plain.h"
#include "portal/server/wire.h"

#include <event2/event.h>
#include <stdlib.h>

struct probe_step {
    /* NULL ends the list. It may add to the probe's text. */
    bool (*run)(const struct portal *portal, struct store *store, struct buf *text,
                struct error *err);
    enum lane lane;
};

#define STAYS_FRESH SECOND
#define STORE_TIMEOUT (3 * SECOND)

/* A check of the store that all callers share. It runs only on demand and at most once a second, so
 * more callers add no cost. Every step runs, even after one has failed. */
struct probe {
    struct pool *pool;
    const struct portal *portal;
    const struct probe_step *steps;
    struct event *deadline;
    struct waiter *waiters;

    const struct probe_step *step; /* NULL between runs */
    struct job job;
    struct buf partial_text; /* these two are the pool's during a step */
    struct error step_error;
    struct error run_error;

    struct error outcome; /* of the last run, as is the text */
    char *text;
    int64_t fresh_until;
};

static const struct error *probe_failure(const struct probe *probe)
{
    return probe->outcome.code == ERROR_NONE ? NULL : &probe->outcome;
}

static void publish(struct probe *probe, const struct error *err, const char *text,
                    int64_t fresh_until)
{
    if (err->cause && !text_equal(err->cause, probe->outcome.cause))
        LOG(ERROR, "the store failed a check", LOG_TEXT("cause", err->cause),
            LOG_TEXT("next", err->next));
    else if (!err->cause && probe->outcome.cause)
        log_line("the store passed that check again");
    error_copy(&probe->outcome, err);
    probe->fresh_until = fresh_until;
    string_set(&probe->text, text);
    waiters_release(&probe->waiters, probe_failure(probe));
}

/* The timeout stays the answer until the run has ended. */
static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *probe)
{
    AUTO_ERROR struct error late = {0};
    error_set(&late, ERROR_UNREACHABLE, "no answer in %s", clock_span_words(STORE_TIMEOUT).text);
    publish(probe, &late, "", INT64_MAX);
}

static bool run_step(void *context, struct store *store)
{
    struct probe *probe = context;
    return probe->step->run(probe->portal, store, &probe->partial_text, &probe->step_error);
}

static void after_step(void *context, const struct error *lost)
{
    struct probe *probe = context;
    if (probe->run_error.code == ERROR_NONE)
        error_copy(&probe->run_error, lost && !probe->step_error.cause ? lost : &probe->step_error);
    error_clear(&probe->step_error);
    if ((++probe->step)->run) {
        pool_submit(probe->pool, probe->step->lane, &probe->job);
        return;
    }
    evtimer_del(probe->deadline);
    probe->step = NULL;
    publish(probe, &probe->run_error, buf_text(&probe->partial_text), clock_steady() + STAYS_FRESH);
    error_clear(&probe->run_error);
    buf_free(&probe->partial_text);
}

static struct probe *probe_new(struct event_base *base, struct pool *pool,
                               const struct portal *portal, const struct probe_step *steps)
{
    struct probe *probe = xcalloc(1, sizeof *probe);
    *probe = (struct probe){pool, portal, steps, evtimer_new(base, on_deadline, probe),
                            .job = {run_step, after_step, .context = probe}};
    return probe;
}

static void probe_free(struct probe *probe)
{
    event_free(probe->deadline);
    error_clear(&probe->outcome);
    free(probe->text);
    free(probe);
}

/* `answer` runs once: at once, or within a few seconds even if the store hangs. */
static void probe_ask(struct probe *probe, done_fn *answer, void *context)
{
    if (clock_steady() < probe->fresh_until) {
        answer(context, probe_failure(probe));
        return;
    }
    waiters_add(&probe->waiters, answer, context);
    if (probe->step)
        return;
    const struct timeval timeout = timeval_of(STORE_TIMEOUT);
    evtimer_add(probe->deadline, &timeout);
    probe->step = probe->steps;
    pool_submit(probe->pool, probe->step->lane, &probe->job);
}

#define HEALTHY "{\"status\":\"ok\"}"

struct monitor {
    const struct portal *portal;
    struct tls *tls;
    const struct connections *connections;
    int64_t started;
    struct probe *health;
    struct probe *gauges;
    struct plain *plain; /* NULL unless metrics_listen is set */
};

static bool try_writing(UNUSED const struct portal *portal, struct store *store,
                        UNUSED struct buf *text, struct error *err)
{
    return store_try_writing(store, err);
}

static bool try_reading(UNUSED const struct portal *portal, struct store *store,
                        UNUSED struct buf *text, struct error *err)
{
    return store_try_reading(store, err);
}

static bool read_gauges(const struct portal *portal, struct store *store, struct buf *text,
                        struct error *err)
{
    return portal->features->store_gauges(portal, store, text, err);
}

/* The commit empties the readers' caches, so the reading that follows is of the file. */
static const struct probe_step health_steps[] = {
    {try_writing, LANE_WRITE}, {try_reading, LANE_READ}, {0}};
static const struct probe_step gauge_steps[] = {{read_gauges, LANE_SEARCH}, {0}};

/* Anyone may ask, so the cause goes only to the log. */
static void explain_failure(struct error *err)
{
    error_set(err, ERROR_UNREACHABLE, "the store cannot be read or written");
    error_set_next(err, "See the portal's log.");
}

struct health_call {
    struct evhttp_request *request;
    struct call call;
};

static void answer_call(void *context, const struct error *failure)
{
    struct health_call *asked = context;
    AUTO_ERROR struct error err = {0};
    if (failure)
        explain_failure(&err);
    wire_answer(asked->request, &asked->call, HEALTHY, &err);
    call_free(&asked->call);
    free(asked);
}

void monitor_answer_health(struct monitor *monitor, struct evhttp_request *request,
                           struct call *call)
{
    struct health_call *asked = xcalloc(1, sizeof *asked);
    *asked = (struct health_call){request, *call};
    *call = (struct call){0};
    connection_pause(connection_of(request), false);
    probe_ask(monitor->health, answer_call, asked);
}

static void answer_visitor(void *connection, const struct error *failure)
{
    if (!failure) {
        plain_answer(connection, "200 OK", "application/json", HEALTHY "\n");
        return;
    }
    AUTO_ERROR struct error err = {0};
    explain_failure(&err);
    AUTO_FREE char *problem = wire_problem(&err);
    plain_answer(connection, "503 Service Unavailable", "application/problem+json", problem);
}

struct scrape {
    struct monitor *monitor;
    struct plain_connection *connection;
    bool healthy;
};

/* A scrape succeeds even if the store does not, which is when it is needed most. */
static void finish_scrape(void *context, UNUSED const struct error *failure)
{
    struct scrape *scrape = context;
    const struct monitor *monitor = scrape->monitor;
    AUTO_BUF struct buf text = {0};
    gauge_add(&text, METRIC("healthy"), "1 if the store can be written and read.", scrape->healthy);
    buf_add(&text, monitor->gauges->text);
    monitor->portal->features->process_gauges(monitor->portal, monitor->started,
                                              SSL_CTX_get0_certificate(tls_context(monitor->tls)),
                                              tls_sign_in_certificate(monitor->tls), &text);
    requests_describe(monitor->portal->router, &text);
    tally_describe(connections_count(monitor->connections), &text);
    plain_answer(scrape->connection, "200 OK", "text/plain; version=0.0.4; charset=utf-8",
                 text.data);
    free(scrape);
}

static void continue_scrape(void *context, const struct error *failure)
{
    struct scrape *scrape = context;
    scrape->healthy = !failure;
    probe_ask(scrape->monitor->gauges, finish_scrape, scrape);
}

static void on_visit(void *context, struct plain_connection *connection, const char *path)
{
    struct monitor *monitor = context;
    if (text_equal(path, "/metrics")) {
        struct scrape *scrape = xcalloc(1, sizeof *scrape);
        *scrape = (struct scrape){monitor, .connection = connection};
        probe_ask(monitor->health, continue_scrape, scrape);
    } else if (text_equal(path, "/v1/health")) {
        probe_ask(monitor->health, answer_visitor, connection);
    } else {
        plain_answer(connection, "404 Not Found", "text/plain", "Try /metrics or /v1/health.\n");
    }
}

static void log_for_libevent(int severity, const char *message)
{
    log_write(severity == EVENT_LOG_ERR ? LOG_LEVEL_ERROR : LOG_LEVEL_WARNING, message, NULL);
}

struct monitor *monitor_start(struct event_base *base, struct pool *pool,
                              const struct portal *portal, struct tls *tls,
                              const struct connections *connections, struct error *err)
{
    event_set_log_callback(log_for_libevent);
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    *monitor = (struct monitor){portal,
                                tls,
                                connections,
                                clock_now(),
                                .health = probe_new(base, pool, portal, health_steps),
                                .gauges = probe_new(base, pool, portal, gauge_steps)};
    const char *address = portal->settings.metrics_listen;
    if (!*address)
        return monitor;
    if (!(monitor->plain = plain_listen(base, address, on_visit, monitor, err))) {
        config_blame(err, portal->settings.path, "metrics_listen");
        monitor_free(monitor);
        return NULL;
    }
    LOG(INFO, "serving metrics", LOG_TEXT("address", address));
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    if (!monitor)
        return;
    plain_close(monitor->plain);
    probe_free(monitor->health);
    probe_free(monitor->gauges);
    free(monitor);
}

const struct route health_routes[] = {
    {GET, "/v1/health", PROBES, .audience = FOR_ANYONE},
    {0},
};

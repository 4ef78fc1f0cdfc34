#include "portal/server/server.h"

#include "base/clock.h"
#include "portal/ca/rotation_store.h"
#include "portal/dispatch/features.h"
#include "portal/jobs/scheduler.h"
#include "portal/server/folder_lock.h"
#include "portal/server/monitor.h"
#include "portal/server/stream.h"
#include "portal/server/tls.h"

#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>

#define TICK_INTERVAL SECOND

/* How long a stop waits for clients to take their replies. */
#define SENDING_TIMEOUT SECOND
#define SENDING_POLL_INTERVAL (SECOND / 100)

static const int stop_signals[] = {SIGINT, SIGTERM};

struct server {
    struct service service;
    struct folder_lock lock;
    struct event_base *base;
    struct evhttp *http;
    struct listener *listener;
    struct connections *connections;
    struct tls *tls;
    struct event *tick;
    struct workers *workers;
    struct event *signals[COUNT(stop_signals)];
};

static struct bufferevent *on_connection(UNUSED struct event_base *base, void *context)
{
    const struct server *server = context;
    return connection_open(server->connections, tls_context(server->tls));
}

/* Runs before the store is touched. Only public routes are limited, so a flood from an address
 * cannot keep holders at that address from working or revoking. */
static bool check_rate(struct service *service, struct evhttp_request *request,
                       const struct call *call, struct error *err)
{
    const int64_t wait = call->route->audience == FOR_ANYONE && call->route->mode != PROBES
                             ? limiter_take(service->limiter, call->address, clock_steady())
                             : 0;
    if (wait == 0)
        return true;
    wire_set_retry(request, wait);
    error_set(err, ERROR_RATE_LIMITED, "too many requests come from %s", call->address);
    return advise(err, "Try again in a minute.");
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct service *service = context;
    struct call call = {.portal = service->portal};
    AUTO_ERROR struct error err = {0};
    if (service->stopping)
        error_set(&err, ERROR_UNREACHABLE, STOPPING);
    if (service->stopping || !wire_read(&call, request, &err) ||
        !check_rate(service, request, &call, &err))
        wire_answer(request, &call, NULL, &err);
    else if (call.route->mode == PROBES)
        monitor_answer_health(service->monitor, request, &call);
    else if (call.route->mode == STREAMS)
        stream_start(service, request, &call);
    else
        exchange_start(service, request, &call);
    call_free(&call);
}

static void on_commit(void *context, const struct strlist *touched)
{
    struct server *server = context;
    struct service *service = &server->service;
    if (strlist_has(touched, ROTATION_TOPIC)) /* before any further request is read */
        tls_refresh(server->tls);
    scheduler_wake(service->scheduler, touched);
    service->portal->features->wake_workers(server->workers, touched);
    if (service->polls)
        long_polls_wake(service->polls, touched);
    streams_wake(service, false);
}

static void on_tick(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    struct server *server = context;
    tls_refresh(server->tls);
    streams_wake(&server->service, true);
    connections_review(server->connections);
}

static void on_stop_signal(UNUSED evutil_socket_t number, UNUSED short events, void *context)
{
    event_base_loopbreak(context);
}

/* evhttp turns reading and writing on and off several times a request. With the changelist, only
 * the net change reaches the kernel. */
static struct event_base *new_base(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST | EVENT_BASE_FLAG_NOLOCK);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

static bool start_listening(struct server *server, const char *listen, struct error *err)
{
    const struct settings *settings = &server->service.portal->settings;
    server->listener = listener_open(server->base, server->http, listen, err);
    return server->listener ||
           config_blame(err, listen == settings->listen ? settings->path : NULL, "listen");
}

struct server *server_start(const struct portal *portal, const char *listen, struct error *err)
{
    struct folder_lock lock;
    if (!folder_lock_take(&lock, portal->folder, err))
        return NULL;
    folder_lock_name_holder(&lock, portal->folder);
    struct server *server = xcalloc(1, sizeof *server);
    server->lock = lock;
    struct service *service = &server->service;
    service->portal = portal;
    service->limiter = limiter_new(portal->settings.anonymous_rate);
    if (!(server->base = new_base()) || !(server->http = evhttp_new(server->base)))
        fatal("cannot start libevent");
    evhttp_set_bevcb(server->http, on_connection, server);
    evhttp_set_gencb(server->http, on_request, service);
    evhttp_set_allowed_methods(server->http, UINT16_MAX & ~EVHTTP_REQ_CONNECT);
    evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(server->http, MAX_BODY_BYTES);
    evhttp_set_timeout(server->http, INT32_MAX); /* connection.c keeps the deadlines */
    memory_tune_for_server();

    if (!(server->tls = tls_new(portal, err)) || !start_listening(server, listen, err) ||
        !(service->pool = pool_start(server->base, portal->store_path, on_commit, server, err))) {
        server_stop(server);
        return NULL;
    }
    server->connections = connections_new(server->base, server->listener, &portal->settings);
    service->polls = long_polls_new(server->base);
    service->refusals = refusals_new(server->base, service->pool, portal);
    service->scheduler =
        scheduler_start(server->base, service->pool, portal, portal->features->jobs);
    server->workers = portal->features->start_workers(portal, service->pool);
    server->tick = event_new(server->base, -1, EV_PERSIST, on_tick, server);
    const struct timeval interval = timeval_of(TICK_INTERVAL);
    event_add(server->tick, &interval);
    for (size_t i = 0; i < COUNT(stop_signals); i++) {
        server->signals[i] =
            evsignal_new(server->base, stop_signals[i], on_stop_signal, server->base);
        event_add(server->signals[i], NULL);
    }
    if ((service->monitor = monitor_start(server->base, service->pool, portal, server->tls,
                                          server->connections, err)))
        return server;
    server_stop(server);
    return NULL;
}

const char *server_url(const struct server *server)
{
    return listener_url(server->listener);
}

void server_run(struct server *server)
{
    event_base_dispatch(server->base);
}

static void send_last_replies(const struct server *server)
{
    const int64_t deadline = clock_steady() + SENDING_TIMEOUT;
    const struct timeval turn = timeval_of(SENDING_POLL_INTERVAL);
    while ((server->service.exchanges || connections_are_sending(server->connections)) &&
           clock_steady() < deadline) {
        event_base_loopexit(server->base, &turn);
        event_base_dispatch(server->base);
    }
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    struct service *service = &server->service;
    service->stopping = true;
    listener_shut(server->listener);
    if (service->pool) {
        long_polls_close(service->polls);
        service->polls = NULL;
        send_last_replies(server); /* which must not wait for the slowest job */
        refusals_flush(service->refusals);
        service->portal->features->stop_workers(server->workers);
        server->workers = NULL;
        scheduler_stop(service->scheduler);
        pool_stop(service->pool);
        monitor_free(service->monitor);
        scheduler_free(service->scheduler);
        refusals_free(service->refusals);
        event_free(server->tick);
        send_last_replies(server);
        for (size_t i = 0; i < COUNT(stop_signals); i++)
            event_free(server->signals[i]);
    }
    evhttp_free(server->http);
    /* A connection with a deferred callback is freed only once that has run. */
    event_base_loop(server->base, EVLOOP_NONBLOCK);
    event_base_free(server->base);
    connections_free(server->connections);
    listener_free(server->listener);
    tls_free(server->tls);
    pool_free(service->pool);
    limiter_free(service->limiter);
    folder_lock_release(&server->lock);
    free(server);
}

#include "portal/http/server.h"

#include "base/clock.h"
#include "base/log.h"
#include "portal/google/crew.h"
#include "portal/http/chores.h"
#include "portal/http/stream.h"
#include "portal/http/tls.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define HEARTBEAT_INTERVAL SECOND

static const int stop_signals[] = {SIGINT, SIGTERM};

struct server {
    struct service service;
    struct event_base *base;
    struct evhttp *http;
    struct evconnlistener *listener;
    SSL_CTX *tls;
    struct event *heartbeat;
    struct chores *chores;
    struct crew *crew;
    struct event *signals[COUNT(stop_signals)];
    char *url;
};

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    const struct server *server = context;
    return connection_open(base, server->tls, server->service.portal->settings.request_timeout);
}

/* Before the store is touched. Other routes are never limited, so that no flood from an address
 * can keep its holders from working, or from revoking. */
static bool check_rate(struct service *service, struct evhttp_request *request,
                       const struct call *call, struct error *err)
{
    const int64_t wait = call->route->audience == FOR_ANYONE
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
        error_set(&err, ERROR_UNREACHABLE, "the portal is stopping");
    if (service->stopping || !wire_read(&call, request, &err) ||
        !check_rate(service, request, &call, &err))
        wire_answer(request, &call, NULL, &err);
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
    chores_wake(server->chores, touched);
    crew_wake(server->crew, touched);
    if (service->waiting)
        waiting_room_wake(service->waiting, touched);
    streams_wake(service, false);
}

static void on_heartbeat(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    struct server *server = context;
    streams_wake(&server->service, true);
    evconnlistener_enable(server->listener);
}

/* Out of descriptors, the listener stays readable and would spin. The next heartbeat resumes. */
static void on_accept_error(struct evconnlistener *listener, UNUSED void *context)
{
    log_line("error: cannot accept a connection: %s", strerror(errno));
    evconnlistener_disable(listener);
}

static void on_stop_signal(UNUSED evutil_socket_t number, UNUSED short events, void *context)
{
    event_base_loopbreak(context);
}

static bool start_listening(struct server *server, const char *listen, struct error *err)
{
    struct endpoint endpoint;
    if (!endpoint_parse(listen, &endpoint, err))
        return false;
    AUTO_FREE char *port = xasprintf("%u", (unsigned)endpoint.port);
    struct addrinfo *found = NULL;
    const int lookup =
        getaddrinfo(endpoint.host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (lookup == 0)
        server->listener = evconnlistener_new_bind(
            server->base, NULL, NULL,
            LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN,
            found->ai_addr, (int)found->ai_addrlen);
    const char *fault = lookup ? gai_strerror(lookup) : strerror(errno);
    if (found)
        freeaddrinfo(found);
    if (!server->listener) {
        error_set(err, ERROR_FAILED, "cannot listen on %s: %s", listen, fault);
        return advise(err, "Stop what is using it, or choose another address with --listen.");
    }

    /* Accepted sockets inherit this. Without it each reply waits 40 ms for a delayed ACK. */
    const int fd = evconnlistener_get_fd(server->listener);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct sockaddr_in6 bound = {0}; /* the port lies at the same offset in both families */
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    endpoint.port = ntohs(bound.sin6_port);
    AUTO_FREE char *address = endpoint_format(&endpoint);
    server->url = xasprintf("https://%s", address);

    evhttp_bind_listener(server->http, server->listener);
    evconnlistener_set_error_cb(server->listener, on_accept_error);
    return true;
}

static void allow_many_connections(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* evhttp turns reading and writing on and off several times a request. The changelist tells the
 * kernel only what comes of it. */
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

struct server *server_start(const struct portal *portal, const char *listen, struct error *err)
{
    struct server *server = xcalloc(1, sizeof *server);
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
    allow_many_connections();

    if (!(server->tls = tls_context_new(portal, err)) || !start_listening(server, listen, err) ||
        !(service->pool = pool_start(server->base, portal->store_path, on_commit, server, err))) {
        server_stop(server);
        return NULL;
    }
    service->waiting = waiting_room_new(server->base);
    service->refusals = refusals_new(server->base, service->pool, portal->settings.refusal_window);
    server->chores = chores_start(server->base, service->pool, portal);
    server->crew = crew_start(portal, service->pool);
    server->heartbeat = event_new(server->base, -1, EV_PERSIST, on_heartbeat, server);
    const struct timeval interval = timeval_of(HEARTBEAT_INTERVAL);
    event_add(server->heartbeat, &interval);
    for (size_t i = 0; i < COUNT(stop_signals); i++) {
        server->signals[i] =
            evsignal_new(server->base, stop_signals[i], on_stop_signal, server->base);
        event_add(server->signals[i], NULL);
    }
    return server;
}

const char *server_url(const struct server *server)
{
    return server->url;
}

void server_run(struct server *server)
{
    event_base_dispatch(server->base);
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    struct service *service = &server->service;
    service->stopping = true;
    if (service->pool) {
        /* Or a large fleet's coming back would keep the last replies' loop turning. */
        evconnlistener_disable(server->listener);
        waiting_room_close(service->waiting);
        service->waiting = NULL;
        refusals_flush(service->refusals);
        crew_stop(server->crew);
        server->crew = NULL;
        chores_stop(server->chores);
        pool_stop(service->pool);
        chores_free(server->chores);
        refusals_free(service->refusals);
        event_free(server->heartbeat);
        event_base_loop(server->base, EVLOOP_NONBLOCK); /* sends the last replies */
        for (size_t i = 0; i < COUNT(stop_signals); i++)
            event_free(server->signals[i]);
    }
    evhttp_free(server->http);
    event_base_free(server->base);
    SSL_CTX_free(server->tls);
    limiter_free(service->limiter);
    free(server->url);
    free(server);
}

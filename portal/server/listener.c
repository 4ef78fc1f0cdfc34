#include "portal/server/listener.h"

#include "base/log.h"
#include "base/net/url.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    ACCEPTS_PER_TURN = 64,
    KEPT_DESCRIPTORS = 2 * ACCEPTS_PER_TURN, /* the rest are for files and for other servers */
    LEAST_ROOM = 16,
};

struct listener {
    struct evhttp *http;
    struct evhttp_bound_socket *bound; /* NULL once it is shut */
    char *url;
    size_t room;
    struct event *next_turn;
    size_t accepted;
    bool ran_out; /* since the last review */
    bool complained;
};

/* libevent hands its error callback nothing but evhttp's own argument. */
static struct listener *only_listener;

static void resume(const struct listener *listener)
{
    if (listener->bound)
        evconnlistener_enable(evhttp_bound_socket_get_listener(listener->bound));
}

static void on_next_turn(UNUSED evutil_socket_t fd, UNUSED short events, void *listener)
{
    resume(listener);
}

void listener_note_accept(struct listener *listener)
{
    if (++listener->accepted % ACCEPTS_PER_TURN != 0)
        return;
    evconnlistener_disable(evhttp_bound_socket_get_listener(listener->bound));
    evtimer_add(listener->next_turn, &(struct timeval){0});
}

/* Descriptors ran out below the limit. The socket stays readable, so the loop would spin unless it
 * is disabled. */
static void on_accept_error(struct evconnlistener *port, UNUSED void *http)
{
    struct listener *listener = only_listener;
    if (!listener->complained)
        log_line("error: cannot accept a connection: %s", strerror(errno));
    listener->complained = listener->ran_out = true;
    evconnlistener_disable(port);
}

void listener_review(struct listener *listener, size_t open)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    const size_t descriptors = listener->ran_out ? LESSER(open, files.rlim_cur) : files.rlim_cur;
    listener->room = GREATER(descriptors, KEPT_DESCRIPTORS + LEAST_ROOM) - KEPT_DESCRIPTORS;
    listener->ran_out = false;
    resume(listener);
}

size_t listener_room(const struct listener *listener)
{
    return listener->room;
}

static void allow_many_connections(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* Puts the port that was chosen in the endpoint. */
static struct evconnlistener *bind_port(struct event_base *base, struct endpoint *endpoint,
                                        struct error *err)
{
    AUTO_FREE char *number = xasprintf("%u", (unsigned)endpoint->port);
    struct addrinfo *found = NULL;
    const int lookup =
        getaddrinfo(endpoint->host, number, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    const unsigned options = LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC;
    struct evconnlistener *port =
        lookup ? NULL
               : evconnlistener_new_bind(base, NULL, NULL, options, SOMAXCONN, found->ai_addr,
                                         (int)found->ai_addrlen);
    if (!port)
        error_set(err, ERROR_FAILED, "%s", lookup ? gai_strerror(lookup) : strerror(errno));
    if (found)
        freeaddrinfo(found);
    if (!port)
        return NULL;

    /* Accepted sockets inherit this. Without it each reply waits 40 ms for a delayed ACK. */
    const int fd = evconnlistener_get_fd(port);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct sockaddr_in6 bound = {0}; /* the port lies at the same offset in both families */
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    endpoint->port = ntohs(bound.sin6_port);
    return port;
}

struct listener *listener_open(struct event_base *base, struct evhttp *http, const char *listen,
                               struct error *err)
{
    struct endpoint endpoint;
    if (!endpoint_parse(listen, &endpoint, err))
        return NULL;
    struct evconnlistener *port = bind_port(base, &endpoint, err);
    if (!port) {
        error_prefix(err, "cannot listen on %s", listen);
        error_set_next(err, "Stop what is using it, or choose another address with --listen.");
        return NULL;
    }
    AUTO_FREE char *address = endpoint_format(&endpoint);
    struct listener *listener = only_listener = xcalloc(1, sizeof *listener);
    *listener = (struct listener){http, evhttp_bind_listener(http, port),
                                  .url = xasprintf("https://%s", address)};
    listener->next_turn = evtimer_new(base, on_next_turn, listener);
    evconnlistener_set_error_cb(port, on_accept_error);
    allow_many_connections();
    listener_review(listener, 0);
    return listener;
}

void listener_shut(struct listener *listener)
{
    if (!listener)
        return;
    evhttp_del_accept_socket(listener->http, listener->bound);
    listener->bound = NULL;
    event_free(listener->next_turn);
}

void listener_free(struct listener *listener)
{
    if (listener)
        free(listener->url);
    free(listener);
}

const char *listener_url(const struct listener *listener)
{
    return listener->url;
}

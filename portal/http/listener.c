#include "portal/http/listener.h"

#include "base/log.h"
#include "base/url.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    KEPT_DESCRIPTORS = 128, /* for the store, calls to other servers, and the overshoot */
    OVERSHOOT = 16,
    LEAST_ROOM = 16,
};

struct listener {
    struct evhttp *http;
    struct evhttp_bound_socket *bound; /* NULL once it is shut */
    char *url;
    size_t room;
    size_t open;
    bool paused;
    bool ran_out; /* since the last review */
    bool complained;
};

/* libevent hands its error callback nothing but evhttp's own argument. */
static struct listener *only_listener;

static void set_paused(struct listener *listener, bool paused)
{
    if (listener->bound && paused != listener->paused)
        (paused ? evconnlistener_disable
                : evconnlistener_enable)(evhttp_bound_socket_get_listener(listener->bound));
    listener->paused = paused;
}

void listener_count(struct listener *listener, size_t open, size_t wanted)
{
    const bool freed_one = open < listener->open;
    listener->open = open;
    if (open >= wanted + OVERSHOOT)
        set_paused(listener, true);
    else if (freed_one)
        set_paused(listener, false);
}

/* There are fewer descriptors than the limit promised. The port stays readable, and would spin. */
static void on_accept_error(UNUSED struct evconnlistener *port, UNUSED void *http)
{
    struct listener *listener = only_listener;
    if (!listener->complained)
        log_line("error: cannot accept a connection: %s", strerror(errno));
    listener->complained = listener->ran_out = true;
    set_paused(listener, true);
}

static size_t less_those_kept(size_t descriptors, size_t kept)
{
    return GREATER(descriptors, kept + LEAST_ROOM) - kept;
}

void listener_review(struct listener *listener)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    listener->room = less_those_kept(files.rlim_cur, KEPT_DESCRIPTORS);
    if (listener->ran_out)
        listener->room =
            LESSER(listener->room, less_those_kept(listener->open, (size_t)2 * OVERSHOOT));
    listener->ran_out = false;
    set_paused(listener, false);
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
    evconnlistener_set_error_cb(port, on_accept_error);
    allow_many_connections();
    listener_review(listener);
    return listener;
}

void listener_shut(struct listener *listener)
{
    if (!listener)
        return;
    evhttp_del_accept_socket(listener->http, listener->bound);
    listener->bound = NULL;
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

#include "portal/server/connection.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "portal/server/address.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>

/* About what a connection takes with nothing buffered. */
enum {
    BYTES_PER_WEIGHT = 32 << 10
};

/* Freed with its SSL object, which is the only notice that evhttp gives of every close. */
struct connection {
    struct slot slot; /* first, so that a slot is its connection */
    struct connections *all;
    SSL *ssl;
    struct bufferevent *socket;
    struct event *deadline;
    size_t received; /* since the last reply */
    size_t unsent;
    bool is_cut;
};

struct connections {
    struct event_base *base;
    struct listener *listener;
    const struct settings *settings;
    struct peer_groups *groups;
    struct connection *newest; /* if it has no slot yet: evhttp gives it its socket only later */
    size_t open;
    size_t unsent_bytes;
    size_t evicted; /* since that was last logged */
    int64_t next_warning;
};

static int data_index = -1;

static struct connection_limits limits_of(const struct connections *all)
{
    const struct settings *settings = all->settings;
    return (struct connection_limits){
        LESSER((size_t)settings->max_connections, listener_room(all->listener)),
        (size_t)settings->max_strangers, (size_t)settings->max_per_holder};
}

static void on_ssl_freed(UNUSED void *ssl, void *data, UNUSED CRYPTO_EX_DATA *all_data,
                         UNUSED int index, UNUSED long number, UNUSED void *context)
{
    struct connection *connection = data;
    if (!connection)
        return;
    struct connections *all = connection->all;
    if (all->newest == connection)
        all->newest = NULL;
    all->unsent_bytes -= connection->unsent;
    peer_groups_remove(all->groups, &connection->slot);
    all->open--;
    event_free(connection->deadline);
    free(connection);
}

/* evhttp is told of an error, and cleans up in its usual way. That waits for the loop, since evhttp
 * may be at work on this connection. */
static void cut(struct connection *connection)
{
    connection->is_cut = true;
    peer_groups_remove(connection->all->groups, &connection->slot);
    shutdown(SSL_get_fd(connection->ssl), SHUT_RDWR);
    event_active(connection->deadline, EV_TIMEOUT, 0);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    struct connection *connection = context;
    bufferevent_event_cb on_event = NULL; /* which it stays if evhttp has let go already */
    bufferevent_getcb(connection->socket, NULL, NULL, &on_event, NULL);
    if (!connection->is_cut)
        cut(connection);
    else if (on_event)
        bufferevent_trigger_event(connection->socket, BEV_EVENT_READING | BEV_EVENT_ERROR, 0);
}

static void make_room(struct connections *all, const struct slot *latest)
{
    const struct connection_limits limits = limits_of(all);
    for (struct slot *slot; (slot = peer_groups_excess(all->groups, latest, &limits));
         all->evicted++)
        cut((struct connection *)slot);
}

void connection_rank(struct connection *connection, enum rank rank, const char *name)
{
    if (connection->is_cut)
        return;
    AUTO_FREE char *group = rank == RANK_UNAUTHENTICATED ? address_group(name) : NULL;
    peer_groups_place(connection->all->groups, &connection->slot, rank, group ? group : name);
    make_room(connection->all, &connection->slot);
}

static void place_newest(struct connections *all)
{
    struct connection *connection = all->newest;
    if (!connection)
        return;
    all->newest = NULL;
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    char address[NI_MAXHOST] = "";
    if (getpeername(SSL_get_fd(connection->ssl), (struct sockaddr *)&peer, &size) == 0)
        getnameinfo((struct sockaddr *)&peer, size, address, sizeof address, NULL, 0,
                    NI_NUMERICHOST);
    connection_rank(connection, RANK_UNAUTHENTICATED, address);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct connection *connection = context;
    struct connections *all = connection->all;
    if (change->n_added == 0)
        return;
    place_newest(all);
    connection->received += change->n_added;
    const size_t held = GREATER(connection->received, evbuffer_get_length(input));
    peer_groups_weigh(all->groups, &connection->slot, 1 + held / BYTES_PER_WEIGHT);
    make_room(all, &connection->slot);
    if (evbuffer_get_length(input) > (size_t)2 * (MAX_HEADER_BYTES + MAX_BODY_BYTES))
        cut(connection);
}

static void on_output(struct evbuffer *output, UNUSED const struct evbuffer_cb_info *change,
                      void *context)
{
    struct connection *connection = context;
    connection->all->unsent_bytes -= connection->unsent;
    connection->unsent = evbuffer_get_length(output);
    connection->all->unsent_bytes += connection->unsent;
    connection->received = 0;
}

struct bufferevent *connection_open(struct connections *all, SSL_CTX *context)
{
    place_newest(all);
    struct connection *connection = all->newest = xcalloc(1, sizeof *connection);
    connection->all = all;
    connection->ssl = SSL_new(context);
    connection->deadline = evtimer_new(all->base, on_deadline, connection);

    /* Given NULL, evhttp would serve this client in plain text. */
    if (!connection->ssl || !connection->deadline ||
        !SSL_set_ex_data(connection->ssl, data_index, connection) ||
        !(connection->socket = bufferevent_openssl_socket_new(
              all->base, -1, connection->ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)))
        fatal("out of memory");
    bufferevent_openssl_set_allow_dirty_shutdown(connection->socket, 1);
    evbuffer_add_cb(bufferevent_get_input(connection->socket), on_input, connection);
    evbuffer_add_cb(bufferevent_get_output(connection->socket), on_output, connection);
    connection_extend(connection);
    all->open++;
    listener_note_accept(all->listener);
    return connection->socket;
}

struct connections *connections_new(struct event_base *base, struct listener *listener,
                                    const struct settings *settings)
{
    if (data_index < 0)
        data_index = SSL_get_ex_new_index(0, NULL, NULL, NULL, on_ssl_freed);
    struct connections *all = xcalloc(1, sizeof *all);
    *all = (struct connections){base, listener, settings, .groups = peer_groups_new()};
    return all;
}

void connections_free(struct connections *all)
{
    if (all)
        peer_groups_free(all->groups);
    free(all);
}

void connections_review(struct connections *all)
{
    listener_review(all->listener, all->open);
    make_room(all, &(struct slot){0});
    if (all->evicted == 0 || clock_steady() < all->next_warning)
        return;
    log_line("warning: connections closed to make room: %zu (%zu are open, of at most %zu)",
             all->evicted, all->open, limits_of(all).slots);
    all->evicted = 0;
    all->next_warning = clock_steady() + MINUTE;
}

size_t connections_count(const struct connections *all)
{
    return all->open;
}

bool connections_are_sending(const struct connections *all)
{
    return all->unsent_bytes > 0;
}

struct connection *connection_of(struct evhttp_request *request)
{
    struct evhttp_connection *http = evhttp_request_get_connection(request);
    const SSL *ssl =
        http ? bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(http)) : NULL;
    return ssl ? SSL_get_ex_data(ssl, data_index) : NULL;
}

const SSL *connection_ssl(const struct connection *connection)
{
    return connection->ssl;
}

void connection_extend(struct connection *connection)
{
    const struct timeval timeout = timeval_of(connection->all->settings->request_timeout);
    if (!connection->is_cut)
        evtimer_add(connection->deadline, &timeout);
}

void connection_pause(struct connection *connection, bool notice_close)
{
    bufferevent_data_cb on_write = NULL;
    bufferevent_event_cb on_event = NULL;
    void *context = NULL;
    bufferevent_getcb(connection->socket, NULL, &on_write, &on_event, &context);
    bufferevent_setcb(connection->socket, NULL, on_write, on_event, context);
    connection_extend(connection); /* a request may come as an idle connection's time runs out */
    if (notice_close)
        bufferevent_enable(connection->socket, EV_READ);
    else
        bufferevent_disable(connection->socket, EV_READ);
}

size_t connection_backlog(const struct connection *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection->socket));
}

void connection_join_output(struct connection *connection)
{
    struct evbuffer *output = bufferevent_get_output(connection->socket);
    if (evbuffer_get_length(output) <= SSL3_RT_MAX_PLAIN_LENGTH)
        evbuffer_pullup(output, -1);
}

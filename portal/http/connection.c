#include "portal/http/connection.h"

#include "base/alloc.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Freed with its SSL object, which is the only notice that evhttp gives of every close. */
struct connection {
    SSL *ssl;
    struct bufferevent *socket;
    struct event *deadline;
    struct timeval timeout;
};

static int data_index = -1;

struct timeval timeval_of(int64_t milliseconds)
{
    return (struct timeval){.tv_sec = milliseconds / 1000, .tv_usec = milliseconds % 1000 * 1000};
}

static void on_ssl_freed(UNUSED void *ssl, void *data, UNUSED CRYPTO_EX_DATA *all, UNUSED int index,
                         UNUSED long number, UNUSED void *context)
{
    struct connection *connection = data;
    if (connection)
        event_free(connection->deadline);
    free(connection);
}

/* evhttp then meets an error on the socket and cleans up in its usual way. */
static void cut(const struct connection *connection)
{
    shutdown(SSL_get_fd(connection->ssl), SHUT_RDWR);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    cut(context);
}

static void on_input(struct evbuffer *input, UNUSED const struct evbuffer_cb_info *change,
                     void *context)
{
    if (evbuffer_get_length(input) > (size_t)2 * (MAX_HEADER_BYTES + MAX_BODY_BYTES))
        cut(context);
}

struct bufferevent *connection_open(struct event_base *base, SSL_CTX *context, int64_t timeout)
{
    if (data_index < 0)
        data_index = SSL_get_ex_new_index(0, NULL, NULL, NULL, on_ssl_freed);
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->ssl = SSL_new(context);
    connection->deadline = evtimer_new(base, on_deadline, connection);
    connection->timeout = timeval_of(timeout);

    /* Given NULL, evhttp would serve this client in plain text. */
    if (!connection->ssl || !connection->deadline ||
        !SSL_set_ex_data(connection->ssl, data_index, connection) ||
        !(connection->socket = bufferevent_openssl_socket_new(
              base, -1, connection->ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)))
        fatal("out of memory");
    bufferevent_openssl_set_allow_dirty_shutdown(connection->socket, 1);
    evbuffer_add_cb(bufferevent_get_input(connection->socket), on_input, connection);
    connection_extend(connection);
    return connection->socket;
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
    evtimer_add(connection->deadline, &connection->timeout);
}

void connection_pause(struct connection *connection, bool notice_close)
{
    bufferevent_data_cb on_write = NULL;
    bufferevent_event_cb on_event = NULL;
    void *context = NULL;
    bufferevent_getcb(connection->socket, NULL, &on_write, &on_event, &context);
    bufferevent_setcb(connection->socket, NULL, on_write, on_event, context);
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

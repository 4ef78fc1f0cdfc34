#include "portal/server/plain.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/request_parser.h"
#include "base/text.h"
#include "portal/server/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>

#define CONNECTION_TIMEOUT (10 * SECOND)

enum {
    MOST_CONNECTIONS = 32,
    MOST_HEAD_BYTES = 8 << 10,
};

struct plain_connection {
    struct plain *plain;
    struct bufferevent *socket; /* NULL while the slot is free */
    int64_t accepted_at;
    size_t received;
    struct buf unread;
    struct request_parser parser;
    bool with_handler; /* the handler will answer it, so it must not be dropped */
};

struct plain {
    plain_handler *handler;
    void *context;
    struct evconnlistener *listener;
    struct event *sweep;
    struct plain_connection connections[MOST_CONNECTIONS];
};

static void drop(struct plain_connection *connection)
{
    if (connection->socket)
        bufferevent_free(connection->socket);
    buf_free(&connection->unread);
    request_parser_free(&connection->parser);
    *connection = (struct plain_connection){0};
}

static void on_sent(UNUSED struct bufferevent *socket, void *connection)
{
    drop(connection);
}

static void on_error(UNUSED struct bufferevent *socket, UNUSED short what, void *connection)
{
    drop(connection);
}

void plain_answer(struct plain_connection *connection, const char *status, const char *content_type,
                  const char *body)
{
    connection->with_handler = false;
    bufferevent_setcb(connection->socket, NULL, on_sent, on_error, connection);
    evbuffer_add_printf(bufferevent_get_output(connection->socket),
                        "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                        "Cache-Control: no-store\r\nConnection: close\r\n\r\n%s",
                        status, content_type, strlen(body), body);
}

/* Only the request line matters, but to close on unread headers would reset the connection. */
static void on_input(struct bufferevent *socket, void *context)
{
    struct plain_connection *connection = context;
    char bytes[MOST_HEAD_BYTES];
    const size_t count = bufferevent_read(socket, bytes, MOST_HEAD_BYTES - connection->received);
    connection->received += count;
    buf_add_bytes(&connection->unread, bytes, count);
    const enum parse_result result = request_parser_head(&connection->parser, &connection->unread);
    if (result == PARSE_INCOMPLETE) {
        if (connection->received >= MOST_HEAD_BYTES)
            drop(connection);
        return;
    }
    bufferevent_disable(socket, EV_READ);
    bufferevent_setcb(socket, NULL, NULL, NULL, NULL);
    if (result != PARSE_DONE || !text_equal(connection->parser.method, "GET")) {
        plain_answer(connection, "400 Bad Request", "text/plain", "Use GET.\n");
        return;
    }
    AUTO_FREE char *path =
        xstrndup(connection->parser.target, strcspn(connection->parser.target, "?"));
    connection->with_handler = true;
    connection->plain->handler(connection->plain->context, connection, path);
}

/* A free slot, or else the oldest, so that idle connections cannot keep a scrape out. */
static struct plain_connection *find_slot(struct plain *plain)
{
    struct plain_connection *oldest = NULL;
    for (struct plain_connection *each = plain->connections;
         each < plain->connections + MOST_CONNECTIONS; each++)
        if (!each->with_handler && (!oldest || each->accepted_at < oldest->accepted_at))
            oldest = each;
    return oldest;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *address, UNUSED int length, void *plain)
{
    struct plain_connection *connection = find_slot(plain);
    struct bufferevent *socket =
        connection
            ? bufferevent_socket_new(evconnlistener_get_base(listener), fd, BEV_OPT_CLOSE_ON_FREE)
            : NULL;
    if (!socket) {
        evutil_closesocket(fd);
        return;
    }
    drop(connection);
    *connection = (struct plain_connection){
        plain, socket, .accepted_at = clock_steady(),
        .parser = {.line_max_bytes = MOST_HEAD_BYTES, .most_headers = SIZE_MAX}};
    bufferevent_setcb(socket, on_input, NULL, on_error, connection);
    bufferevent_setwatermark(socket, EV_READ, 0, MOST_HEAD_BYTES);
    bufferevent_enable(socket, EV_READ);
}

/* Without free descriptors the listener would spin, so it pauses until the next sweep. */
static void on_accept_error(struct evconnlistener *listener, UNUSED void *plain)
{
    LOG(ERROR, "cannot accept a scrape", LOG_TEXT("cause", strerror(errno)));
    evconnlistener_disable(listener);
}

static void on_sweep(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    struct plain *plain = context;
    for (struct plain_connection *each = plain->connections;
         each < plain->connections + MOST_CONNECTIONS; each++)
        if (!each->with_handler && clock_steady() - each->accepted_at > CONNECTION_TIMEOUT)
            drop(each);
    evconnlistener_enable(plain->listener);
}

struct plain *plain_listen(struct event_base *base, const char *address, plain_handler *handler,
                           void *context, struct error *err)
{
    struct plain *plain = xcalloc(1, sizeof *plain);
    *plain = (struct plain){handler, .context = context};
    struct sockaddr_storage where;
    int length = sizeof where;
    errno = EINVAL;
    if (evutil_parse_sockaddr_port(address, (struct sockaddr *)&where, &length) == 0)
        plain->listener = evconnlistener_new_bind(base, on_accept, plain,
                                                  LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_FREE |
                                                      LEV_OPT_CLOSE_ON_EXEC,
                                                  -1, (struct sockaddr *)&where, length);
    if (!plain->listener) {
        error_set(err, ERROR_FAILED, "cannot listen on %s: %s", address, strerror(errno));
        error_set_next(err, "Stop what is using it, or choose another address.");
        free(plain);
        return NULL;
    }
    evconnlistener_set_error_cb(plain->listener, on_accept_error);
    plain->sweep = event_new(base, -1, EV_PERSIST, on_sweep, plain);
    const struct timeval interval = timeval_of(SECOND);
    event_add(plain->sweep, &interval);
    return plain;
}

void plain_close(struct plain *plain)
{
    if (!plain)
        return;
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        drop(&plain->connections[i]);
    event_free(plain->sweep);
    evconnlistener_free(plain->listener);
    free(plain);
}

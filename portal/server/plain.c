#include "portal/server/plain.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/strlist.h"
#include "base/text.h"
#include "portal/server/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>

#define VISITOR_PATIENCE (10 * SECOND)

enum {
    MOST_VISITORS = 32,
    MOST_HEAD_BYTES = 8 << 10,
};

struct visitor {
    struct plain *plain;
    struct bufferevent *socket; /* NULL while the place is free */
    int64_t came;
    bool with_handler; /* it cannot be dropped */
};

struct plain {
    plain_handler *handler;
    void *context;
    struct evconnlistener *listener;
    struct event *sweep;
    struct visitor visitors[MOST_VISITORS];
};

static void drop(struct visitor *visitor)
{
    if (visitor->socket)
        bufferevent_free(visitor->socket);
    *visitor = (struct visitor){0};
}

static void on_sent(UNUSED struct bufferevent *socket, void *visitor)
{
    drop(visitor);
}

static void on_trouble(UNUSED struct bufferevent *socket, UNUSED short what, void *visitor)
{
    drop(visitor);
}

void plain_answer(struct visitor *visitor, const char *status, const char *content_type,
                  const char *body)
{
    visitor->with_handler = false;
    bufferevent_setcb(visitor->socket, NULL, on_sent, on_trouble, visitor);
    evbuffer_add_printf(bufferevent_get_output(visitor->socket),
                        "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                        "Cache-Control: no-store\r\nConnection: close\r\n\r\n%s",
                        status, content_type, strlen(body), body);
}

/* Only the request line matters, but to close on unread headers would reset the connection. */
static void on_input(struct bufferevent *socket, void *context)
{
    struct visitor *visitor = context;
    struct evbuffer *input = bufferevent_get_input(socket);
    if (evbuffer_search(input, "\r\n\r\n", 4, NULL).pos < 0) {
        if (evbuffer_get_length(input) >= MOST_HEAD_BYTES)
            drop(visitor);
        return;
    }
    bufferevent_disable(socket, EV_READ);
    bufferevent_setcb(socket, NULL, NULL, NULL, NULL);
    AUTO_FREE char *line = evbuffer_readln(input, NULL, EVBUFFER_EOL_CRLF);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line ? line : "", " ?");
    if (words.count < 2 || !text_equal(words.items[0], "GET")) {
        plain_answer(visitor, "400 Bad Request", "text/plain", "Use GET.\n");
        return;
    }
    visitor->with_handler = true;
    visitor->plain->handler(visitor->plain->context, visitor, words.items[1]);
}

/* A free place, or else the longest held, so that silent visitors cannot keep a scrape out. */
static struct visitor *find_place(struct plain *plain)
{
    struct visitor *oldest = NULL;
    for (struct visitor *each = plain->visitors; each < plain->visitors + MOST_VISITORS; each++)
        if (!each->with_handler && (!oldest || each->came < oldest->came))
            oldest = each;
    return oldest;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *address, UNUSED int length, void *plain)
{
    struct visitor *visitor = find_place(plain);
    struct bufferevent *socket = visitor ? bufferevent_socket_new(evconnlistener_get_base(listener),
                                                                  fd, BEV_OPT_CLOSE_ON_FREE)
                                         : NULL;
    if (!socket) {
        evutil_closesocket(fd);
        return;
    }
    drop(visitor);
    *visitor = (struct visitor){plain, socket, .came = clock_steady()};
    bufferevent_setcb(socket, on_input, NULL, on_trouble, visitor);
    bufferevent_setwatermark(socket, EV_READ, 0, MOST_HEAD_BYTES);
    bufferevent_enable(socket, EV_READ);
}

/* It would spin while there are no descriptors. The next sweep resumes. */
static void on_accept_error(struct evconnlistener *listener, UNUSED void *plain)
{
    LOG(ERROR, "cannot accept a scrape", LOG_TEXT("cause", strerror(errno)));
    evconnlistener_disable(listener);
}

static void on_sweep(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    struct plain *plain = context;
    for (struct visitor *each = plain->visitors; each < plain->visitors + MOST_VISITORS; each++)
        if (!each->with_handler && clock_steady() - each->came > VISITOR_PATIENCE)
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
    for (size_t i = 0; i < MOST_VISITORS; i++)
        drop(&plain->visitors[i]);
    event_free(plain->sweep);
    evconnlistener_free(plain->listener);
    free(plain);
}

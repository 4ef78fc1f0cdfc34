#include "api/auth/loopback.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/net/page.h"
#include "base/net/request_parser.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TARGET "/signed-in?state="
#define CODE_FIELD "&code="
#define VALUE_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyz"

enum {
    MOST_CONNECTIONS = 32,
    REQUEST_MAX_BYTES = 64 << 10, /* cookies of other local servers come along too */
};

struct connection {
    struct loopback *loopback; /* NULL for a free slot */
    int fd;
    int64_t number; /* in order of arrival */
    size_t received;
    struct buf unread;
    struct request_parser parser;
    bool is_browser;
};

struct loopback {
    struct loop *loop;
    int fd;
    uint16_t port;
    struct sha256_hex state_hash;
    char *code;
    int64_t arrivals;
    struct connection connections[MOST_CONNECTIONS];
};

static void disconnect(struct connection *connection)
{
    if (!connection->loopback)
        return;
    loop_unwatch(connection->loopback->loop, connection->fd);
    close(connection->fd);
    buf_free(&connection->unread);
    request_parser_free(&connection->parser);
    *connection = (struct connection){0};
}

/* A page is far smaller than a new socket's buffer, so one write takes it all. */
static void answer(struct connection *connection, const char *status, const char *html)
{
    AUTO_BUF struct buf reply = {0};
    buf_printf(&reply,
               "HTTP/1.1 %s\r\nContent-Type: " PAGE_CONTENT_TYPE "\r\nContent-Length: %zu\r\n"
               "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
               "Connection: close\r\n",
               status, strlen(html));
    for (size_t i = 0; page_headers[i][0]; i++)
        buf_printf(&reply, "%s: %s\r\n", page_headers[i][0], page_headers[i][1]);
    buf_printf(&reply, "\r\n%s", html);
    UNUSED const ssize_t written = write(connection->fd, reply.data, reply.length);
    disconnect(connection);
}

/* The value that follows the prefix, or NULL if there is none. Moves *text past it. */
static char *take_value(const char **text, const char *prefix)
{
    if (!text_starts_with(*text, prefix))
        return NULL;
    const char *start = *text + strlen(prefix);
    const size_t length = strspn(start, VALUE_CHARACTERS);
    *text = start + length;
    return length ? xstrndup(start, length) : NULL;
}

/* A wrong code would end the attempt at the portal, so a code counts only with the right state. */
static void receive(struct connection *connection, const char *target)
{
    struct loopback *loopback = connection->loopback;
    const char *rest = target;
    AUTO_WIPE char *state = take_value(&rest, TARGET);
    AUTO_WIPE char *code = state ? take_value(&rest, CODE_FIELD) : NULL;
    if (!code || !secret_matches(state, loopback->state_hash.text)) {
        AUTO_FREE char *html = page_render(
            &(struct page){"Nothing here", .text = "Use the link that your terminal shows."});
        answer(connection, "404 Not Found", html);
        return;
    }
    if (!loopback->code)
        loopback->code = string_take(&code);
    connection->is_browser = true;
    loop_unwatch(loopback->loop, connection->fd);
}

static void on_readable(void *context, int fd, UNUSED short events)
{
    struct connection *connection = context;
    char bytes[4096];
    const ssize_t count = read(fd, bytes, sizeof bytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count <= 0 || connection->received > REQUEST_MAX_BYTES) {
        disconnect(connection);
        return;
    }
    connection->received += (size_t)count;
    buf_add_bytes(&connection->unread, bytes, (size_t)count);
    const enum parse_result result = request_parser_head(&connection->parser, &connection->unread);
    const bool is_get = result == PARSE_DONE && text_equal(connection->parser.method, "GET");
    if (result != PARSE_INCOMPLETE)
        receive(connection, is_get ? connection->parser.target : "");
}

static bool prepare(int fd)
{
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

/* A free slot, or else the oldest connection that is not the browser's. */
static struct connection *find_slot(struct loopback *loopback)
{
    struct connection *oldest = NULL;
    for (struct connection *slot = loopback->connections;
         slot < loopback->connections + MOST_CONNECTIONS; slot++)
        if (!slot->is_browser && (!oldest || slot->number < oldest->number))
            oldest = slot;
    return oldest;
}

static void on_connection(void *context, int listener, UNUSED short events)
{
    struct loopback *loopback = context;
    const int fd = accept(listener, NULL, NULL);
    if (fd < 0)
        return;
    struct connection *slot = find_slot(loopback);
    if (!slot || !prepare(fd)) {
        close(fd);
        return;
    }
    disconnect(slot);
    *slot = (struct connection){loopback, fd, .number = ++loopback->arrivals,
                                .parser = {.line_max_bytes = SIZE_MAX, .most_headers = SIZE_MAX}};
    loop_watch(loopback->loop, fd, POLLIN, on_readable, slot);
}

struct loopback *loopback_open(struct loop *loop, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || !prepare(fd) || bind(fd, (struct sockaddr *)&address, size) != 0 ||
        listen(fd, SOMAXCONN) != 0 || getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        error_set(err, ERROR_FAILED, "cannot listen on 127.0.0.1: %s", strerror(errno));
        error_set_next(err, "The browser needs that to finish the sign-in. Tell your helpdesk.");
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct loopback *loopback = xcalloc(1, sizeof *loopback);
    *loopback = (struct loopback){loop, fd, .port = ntohs(address.sin_port)};
    loop_watch(loop, fd, POLLIN, on_connection, loopback);
    return loopback;
}

void loopback_close(struct loopback *loopback)
{
    if (!loopback)
        return;
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        disconnect(&loopback->connections[i]);
    loop_unwatch(loopback->loop, loopback->fd);
    close(loopback->fd);
    string_wipe(&loopback->code);
    free(loopback);
}

uint16_t loopback_port(const struct loopback *loopback)
{
    return loopback->port;
}

void loopback_expect(struct loopback *loopback, const char *state)
{
    loopback->state_hash = secret_hash(state);
}

const char *loopback_code(const struct loopback *loopback)
{
    return loopback->code;
}

bool loopback_has_browser(const struct loopback *loopback)
{
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        if (loopback->connections[i].is_browser)
            return true;
    return false;
}

void loopback_show(struct loopback *loopback, const char *html)
{
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        if (loopback->connections[i].is_browser)
            answer(&loopback->connections[i], "200 OK", html);
}

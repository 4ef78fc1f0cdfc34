#include "api/auth/loopback.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/net/page.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TARGET "GET /signed-in?state="
#define CODE_FIELD "&code="
#define TOKEN_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyz"

enum {
    MOST_VISITORS = 32,
    REQUEST_MAX_BYTES = 64 << 10, /* cookies of other local servers come along too */
};

struct visitor {
    struct loopback *loopback; /* NULL for a free place */
    int fd;
    int64_t number; /* in order of arrival */
    struct buf request;
    bool is_browser;
};

struct loopback {
    struct loop *loop;
    int fd;
    uint16_t port;
    struct sha256_hex state_hash;
    char *code;
    int64_t arrivals;
    struct visitor visitors[MOST_VISITORS];
};

static void dismiss(struct visitor *visitor)
{
    if (!visitor->loopback)
        return;
    loop_unwatch(visitor->loopback->loop, visitor->fd);
    close(visitor->fd);
    buf_free(&visitor->request);
    *visitor = (struct visitor){0};
}

/* A page is far smaller than a new socket's buffer, so one write takes it all. */
static void answer(struct visitor *visitor, const char *status, const char *html)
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
    UNUSED const ssize_t written = write(visitor->fd, reply.data, reply.length);
    dismiss(visitor);
}

/* The token that follows the prefix, which *text then steps past; NULL if there is none. */
static char *take_token(const char **text, const char *prefix)
{
    if (!text_starts_with(*text, prefix))
        return NULL;
    const char *start = *text + strlen(prefix);
    const size_t length = strspn(start, TOKEN_CHARACTERS);
    *text = start + length;
    return length ? xstrndup(start, length) : NULL;
}

/* A wrong code would end the attempt at the portal, so none is taken without the state. */
static void receive(struct visitor *visitor)
{
    struct loopback *loopback = visitor->loopback;
    const char *rest = buf_text(&visitor->request);
    AUTO_WIPE char *state = take_token(&rest, TARGET);
    AUTO_WIPE char *code = state ? take_token(&rest, CODE_FIELD) : NULL;
    if (!code || !secret_matches(state, loopback->state_hash.text)) {
        AUTO_FREE char *html = page_render(
            &(struct page){"Nothing here", .text = "Use the link that your terminal shows."});
        answer(visitor, "404 Not Found", html);
        return;
    }
    if (!loopback->code)
        loopback->code = string_take(&code);
    visitor->is_browser = true;
    loop_unwatch(loopback->loop, visitor->fd);
}

static void on_readable(void *context, int fd, UNUSED short events)
{
    struct visitor *visitor = context;
    char bytes[4096];
    const ssize_t count = read(fd, bytes, sizeof bytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count <= 0 || visitor->request.length > REQUEST_MAX_BYTES) {
        dismiss(visitor);
        return;
    }
    buf_add_bytes(&visitor->request, bytes, (size_t)count);
    if (strstr(buf_text(&visitor->request), "\r\n\r\n"))
        receive(visitor);
}

static bool prepare(int fd)
{
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

/* A free place, or else that of the stranger who has dawdled longest. */
static struct visitor *find_place(struct loopback *loopback)
{
    struct visitor *oldest = NULL;
    for (struct visitor *place = loopback->visitors; place < loopback->visitors + MOST_VISITORS;
         place++)
        if (!place->is_browser && (!oldest || place->number < oldest->number))
            oldest = place;
    return oldest;
}

static void on_connection(void *context, int listener, UNUSED short events)
{
    struct loopback *loopback = context;
    const int fd = accept(listener, NULL, NULL);
    if (fd < 0)
        return;
    struct visitor *place = find_place(loopback);
    if (!place || !prepare(fd)) {
        close(fd);
        return;
    }
    dismiss(place);
    *place = (struct visitor){loopback, fd, .number = ++loopback->arrivals};
    loop_watch(loopback->loop, fd, POLLIN, on_readable, place);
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
    for (size_t i = 0; i < MOST_VISITORS; i++)
        dismiss(&loopback->visitors[i]);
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
    for (size_t i = 0; i < MOST_VISITORS; i++)
        if (loopback->visitors[i].is_browser)
            return true;
    return false;
}

void loopback_show(struct loopback *loopback, const char *html)
{
    for (size_t i = 0; i < MOST_VISITORS; i++)
        if (loopback->visitors[i].is_browser)
            answer(&loopback->visitors[i], "200 OK", html);
}

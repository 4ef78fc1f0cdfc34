#include "agent/egress/request.h"

#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/strlist.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <zlib.h>

#define READ_TIMEOUT (10 * SECOND)
#define LINGER SECOND

enum {
    PIECE_BYTES = 16 * 1024,
    GZIP_WINDOW = 16 + MAX_WBITS,
};

static bool receive(struct request *request)
{
    char bytes[PIECE_BYTES];
    const int64_t left = request->deadline - clock_steady();
    const ssize_t count = left > 0 && fd_is_readable(request->fd, left)
                              ? recv(request->fd, bytes, sizeof bytes, 0)
                              : 0;
    if (count > 0)
        buf_add_bytes(&request->unread, bytes, (size_t)count);
    return count > 0;
}

/* Without its end. The caller frees it. */
static char *read_line(struct request *request)
{
    struct buf *unread = &request->unread;
    const char *end = NULL;
    while (!(end = memchr(buf_text(unread), '\n', unread->length)))
        if (unread->length > REQUEST_LINE_MAX_BYTES || !receive(request))
            return NULL;
    if (end - unread->data > REQUEST_LINE_MAX_BYTES)
        return NULL;
    char *line = xstrndup(unread->data, strcspn(unread->data, "\r\n"));
    buf_drop_front(unread, (size_t)(end - unread->data) + 1);
    return line;
}

static bool read_bytes(struct request *request, size_t count, struct buf *bytes)
{
    while (request->unread.length < count)
        if (!receive(request))
            return false;
    buf_add_bytes(bytes, buf_text(&request->unread), count);
    buf_drop_front(&request->unread, count);
    return true;
}

static bool take_header(struct request *request, const char *line)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, ": \t");
    if (words.count != 2)
        return true;
    const char *name = words.items[0];
    const char *value = words.items[1];
    request->chunked |= !strcasecmp(name, "transfer-encoding") && !strcasecmp(value, "chunked");
    request->gzip |= !strcasecmp(name, "content-encoding") && !strcasecmp(value, "gzip");
    request->expects_continue |= !strcasecmp(name, "expect");
    return strcasecmp(name, "content-length") != 0 || text_to_number(value, &request->length);
}

bool request_read_head(struct request *request)
{
    request->deadline = clock_steady() + READ_TIMEOUT;
    AUTO_FREE char *first = read_line(request);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, first ? first : "", " ");
    if (words.count != 3 || !text_starts_with(words.items[2], "HTTP/1."))
        return false;
    request->method = xstrdup(words.items[0]);
    request->target = xstrdup(words.items[1]);
    for (int i = 0; i <= REQUEST_MOST_HEADERS; i++) {
        AUTO_FREE char *line = read_line(request);
        if (!line || !take_header(request, line))
            return false;
        if (!*line)
            return true;
    }
    return false;
}

static enum http_status read_chunks(struct request *request, size_t most, struct buf *body)
{
    for (;;) {
        AUTO_FREE char *line = read_line(request);
        char *end = NULL;
        const size_t size = line ? strtoul(line, &end, 16) : 0;
        if (!line || end == line)
            return STATUS_BAD_REQUEST;
        if (size == 0)
            return STATUS_OK;
        if (size > most - body->length)
            return STATUS_TOO_LARGE;
        AUTO_FREE char *gap = read_bytes(request, size, body) ? read_line(request) : NULL;
        if (!gap || *gap)
            return STATUS_BAD_REQUEST;
    }
}

static enum http_status unpack(const struct buf *packed, size_t most, struct buf *body)
{
    z_stream stream = {.next_in = (Bytef *)packed->data, .avail_in = (uInt)packed->length};
    int result = inflateInit2(&stream, GZIP_WINDOW);
    while (result == Z_OK && body->length <= most) {
        char bytes[PIECE_BYTES];
        stream.next_out = (Bytef *)bytes;
        stream.avail_out = sizeof bytes;
        result = inflate(&stream, Z_NO_FLUSH);
        buf_add_bytes(body, bytes, sizeof bytes - stream.avail_out);
    }
    inflateEnd(&stream);
    if (body->length > most)
        return STATUS_TOO_LARGE;
    return result == Z_STREAM_END ? STATUS_OK : STATUS_BAD_REQUEST;
}

enum http_status request_read_body(struct request *request, size_t most, struct buf *body)
{
    if ((uint64_t)request->length > most)
        return STATUS_TOO_LARGE;
    request->deadline = clock_steady() + READ_TIMEOUT;
    if (request->expects_continue)
        request_send(request, "HTTP/1.1 100 Continue\r\n\r\n");
    AUTO_BUF struct buf packed = {0};
    struct buf *sent = request->gzip ? &packed : body;
    enum http_status status = STATUS_OK;
    if (request->chunked)
        status = read_chunks(request, most, sent);
    else if (!read_bytes(request, (size_t)request->length, sent))
        status = STATUS_BAD_REQUEST;
    return status == STATUS_OK && request->gzip ? unpack(&packed, most, body) : status;
}

bool request_send(const struct request *request, const char *text)
{
    return send(request->fd, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text);
}

/* The reason goes in the status line too, which is all that many clients show of a refusal. */
void request_answer(struct request *request, enum http_status status, const char *why)
{
    AUTO_FREE char *body = why ? xasprintf("%s\n", why) : xstrdup("{}");
    AUTO_FREE char *answer = xasprintf(
        "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
        status, why ? why : "OK", why ? "text/plain" : "application/json", strlen(body), body);
    request_send(request, answer);

    /* Closing with bytes unread would reset the connection, and might take the answer with it. */
    shutdown(request->fd, SHUT_WR);
    request->deadline = clock_steady() + LINGER;
    while (receive(request))
        buf_truncate(&request->unread, 0);
}

void request_free(struct request *request)
{
    buf_free(&request->unread);
    string_release(&request->method);
    string_release(&request->target);
}

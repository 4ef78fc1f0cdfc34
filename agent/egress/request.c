#include "agent/egress/request.h"

#include "agent/process/fd.h"
#include "base/clock.h"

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

bool request_read_head(struct request *request)
{
    struct request_parser *parser = &request->parser;
    parser->line_max_bytes = REQUEST_LINE_MAX_BYTES;
    parser->most_headers = REQUEST_MOST_HEADERS;
    request->deadline = clock_steady() + READ_TIMEOUT;
    enum parse_result result;
    do
        result = request_parser_head(parser, &request->unread);
    while (result == PARSE_INCOMPLETE && receive(request));
    request->method = parser->method;
    request->target = parser->target;
    return result == PARSE_DONE && parser->is_http_1;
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
    struct request_parser *parser = &request->parser;
    if (parser->content_length > most)
        return STATUS_TOO_LARGE;
    request->deadline = clock_steady() + READ_TIMEOUT;
    if (parser->expects_continue)
        request_send(request, "HTTP/1.1 100 Continue\r\n\r\n");
    AUTO_BUF struct buf packed = {0};
    enum parse_result result;
    do
        result =
            request_parser_body(parser, &request->unread, most, parser->is_gzip ? &packed : body);
    while (result == PARSE_INCOMPLETE && receive(request));
    if (result != PARSE_DONE)
        return result == PARSE_BODY_TOO_LARGE ? STATUS_TOO_LARGE : STATUS_BAD_REQUEST;
    return parser->is_gzip ? unpack(&packed, most, body) : STATUS_OK;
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
    request_parser_free(&request->parser);
}

/* The library is given one whole line, or one run of body bytes, at a time. Its callbacks therefore
 * get each target, name and value in one piece, and it never reads past the head or the body. */
#include "base/net/request_parser.h"

#include "base/text.h"

#include <http_parser.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct parser_state {
    http_parser library;
    size_t lines;      /* of the head and the trailer */
    uint64_t body_due; /* bytes that remain of the body, or of its current chunk */
    bool in_content_encoding;
    bool in_chunk;
    bool head_done;
    bool in_trailer;
    bool message_done;
};

static bool is_word(const char *bytes, size_t length, const char *word)
{
    while (length && (bytes[length - 1] == ' ' || bytes[length - 1] == '\t'))
        length--;
    return length == strlen(word) && strncasecmp(bytes, word, length) == 0;
}

static int on_target(http_parser *library, const char *bytes, size_t length)
{
    struct request_parser *parser = library->data;
    parser->method = http_method_str(library->method);
    parser->target = xstrndup(bytes, length);
    return 0;
}

static int on_name(http_parser *library, const char *bytes, size_t length)
{
    struct request_parser *parser = library->data;
    const bool in_head = !parser->state->head_done;
    parser->state->in_content_encoding = in_head && is_word(bytes, length, "content-encoding");
    parser->expects_continue |= in_head && is_word(bytes, length, "expect");
    return 0;
}

static int on_value(http_parser *library, const char *bytes, size_t length)
{
    struct request_parser *parser = library->data;
    parser->is_gzip |= parser->state->in_content_encoding && is_word(bytes, length, "gzip");
    return 0;
}

static int on_head_done(http_parser *library)
{
    struct request_parser *parser = library->data;
    parser->content_length = library->flags & F_CONTENTLENGTH ? library->content_length : 0;
    parser->state->body_due = parser->content_length;
    parser->state->head_done = true;
    return 0;
}

static int on_chunk(http_parser *library)
{
    struct parser_state *state = ((struct request_parser *)library->data)->state;
    state->body_due = library->content_length;
    state->in_chunk = state->body_due > 0;
    state->in_trailer = !state->in_chunk;
    return 0;
}

static int on_message_done(http_parser *library)
{
    ((struct request_parser *)library->data)->state->message_done = true;
    return 0;
}

/* Removes the bytes from `unread`. False if the library refuses them. */
static bool feed(struct parser_state *state, struct buf *unread, size_t length)
{
    static const http_parser_settings callbacks = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head_done,
        .on_chunk_header = on_chunk,
        .on_message_complete = on_message_done,
    };
    http_parser_execute(&state->library, &callbacks, unread->data, length);
    buf_drop_front(unread, length);
    return HTTP_PARSER_ERRNO(&state->library) == HPE_OK;
}

static enum parse_result feed_line(struct request_parser *parser, struct buf *unread)
{
    struct parser_state *state = parser->state;
    const char *line = buf_text(unread);
    const char *end = memchr(line, '\n', unread->length);
    const size_t length = end ? (size_t)(end - line) : unread->length;
    if (length > parser->line_max_bytes)
        return PARSE_REFUSED;
    if (!end)
        return PARSE_INCOMPLETE;

    /* Unless it is compiled to be strict, the library checks neither what follows a CR, nor the
     * letters of "HTTP/", nor the line end after a chunk. */
    if (length && memchr(line, '\r', length - 1))
        return PARSE_REFUSED;
    if (state->lines == 0) {
        AUTO_FREE char *request_line = xstrndup(line, length);
        parser->is_http_1 = strstr(request_line, " HTTP/1.") != NULL;
    }
    if (state->in_chunk && !text_starts_with(line, "\r\n"))
        return PARSE_REFUSED;
    state->in_chunk = false;

    const bool is_blank = *line == '\n' || *line == '\r';
    const bool is_counted = !is_blank && (!state->head_done || state->in_trailer);
    if (is_counted && state->lines++ > parser->most_headers)
        return PARSE_REFUSED;
    return feed(state, unread, length + 1) && parser->target ? PARSE_DONE : PARSE_REFUSED;
}

/* The library's own bound on a head is one for the whole process. Each parser has its own. */
static void lift_library_limit(void)
{
    http_parser_set_max_header_size(INT32_MAX);
}

enum parse_result request_parser_head(struct request_parser *parser, struct buf *unread)
{
    if (!parser->state) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, lift_library_limit);
        parser->state = xcalloc(1, sizeof *parser->state);
        http_parser_init(&parser->state->library, HTTP_REQUEST);
        parser->state->library.data = parser;
    }
    enum parse_result result = PARSE_DONE;
    while (result == PARSE_DONE && !parser->state->head_done)
        result = feed_line(parser, unread);
    return result;
}

enum parse_result request_parser_body(struct request_parser *parser, struct buf *unread,
                                      size_t most, struct buf *body)
{
    struct parser_state *state = parser->state;
    enum parse_result result = PARSE_DONE;
    while (result == PARSE_DONE && !state->message_done) {
        const size_t length = (size_t)LESSER(state->body_due, unread->length);
        if (state->body_due > most - body->length) {
            result = PARSE_BODY_TOO_LARGE;
        } else if (!state->body_due) {
            result = feed_line(parser, unread);
        } else if (!length) {
            result = PARSE_INCOMPLETE;
        } else {
            buf_add_bytes(body, unread->data, length);
            state->body_due -= length;
            result = feed(state, unread, length) ? PARSE_DONE : PARSE_REFUSED;
        }
    }
    return result;
}

void request_parser_free(struct request_parser *parser)
{
    string_release(&parser->target);
    free(parser->state);
    parser->state = NULL;
}

/* Reads one HTTP request from a socket's bytes as they arrive, with the http-parser library. The
 * caller does the reading, and keeps its own time limit. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stdint.h>

enum parse_result {
    PARSE_INCOMPLETE, /* call again when more has arrived */
    PARSE_DONE,
    PARSE_REFUSED, /* malformed, or over a limit on lines or headers */
    PARSE_BODY_TOO_LARGE,
};

/* The caller sets the two limits and zeroes the rest. It must not move once parsing has begun. */
struct request_parser {
    size_t line_max_bytes;
    size_t most_headers;

    /* Valid once the head is done. */
    const char *method;
    char *target;
    bool is_http_1;
    bool is_gzip;
    bool expects_continue;
    uint64_t content_length; /* 0 if the head gives none */

    struct parser_state *state; /* private */
};

/* Both remove what they have parsed from the front of `unread`, and leave what follows. */
enum parse_result request_parser_head(struct request_parser *parser, struct buf *unread);

/* Adds the body to `body`, without its chunk framing, unless that would exceed `most` bytes. */
enum parse_result request_parser_body(struct request_parser *parser, struct buf *unread,
                                      size_t most, struct buf *body);

void request_parser_free(struct request_parser *parser);

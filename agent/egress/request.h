/* One HTTP/1.1 request from a sandbox, on a blocking socket. The connection is never reused. */
#pragma once

#include "base/net/request_parser.h"

#define AUTO_REQUEST AUTO(request_free)

enum {
    REQUEST_LINE_MAX_BYTES = 8192,
    REQUEST_MOST_HEADERS = 100,
};

enum http_status {
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_ALLOWED = 405,
    STATUS_TOO_LARGE = 413,
    STATUS_BAD_GATEWAY = 502,
    STATUS_TRY_LATER = 503,
};

/* The caller sets `fd`, and closes it. */
struct request {
    int fd;
    int64_t deadline;
    struct buf unread; /* received, but not yet parsed */
    struct request_parser parser;
    const char *method;
    const char *target;
};

bool request_read_head(struct request *request);

/* Adds the body, unpacked, unless it is larger than `most`. */
enum http_status request_read_body(struct request *request, size_t most, struct buf *body);

/* Sends all of it, or fails. */
bool request_send(const struct request *request, const char *text);

/* The whole answer. `why` is one line for people, or NULL for an empty JSON object. */
void request_answer(struct request *request, enum http_status status, const char *why);

void request_free(struct request *request);

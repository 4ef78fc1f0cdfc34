/* A TLS connection that sends exactly the bytes that a test gives it. */
#pragma once

#include "tests/support/site.h"

#include <openssl/ssl.h>

#define AUTO_RAW AUTO(raw_close)

struct raw {
    SSL *ssl;
    struct buf received;
};

struct raw raw_open(const struct caller *caller);

/* False once the portal has closed the connection. */
bool raw_send(struct raw *raw, const char *text);

/* Reads until the text has come, or with NULL until the portal closes. Returns all so far. */
const char *raw_read(struct raw *raw, const char *until);
void raw_close(struct raw *raw);

/* One request on a connection of its own. Each header ends with CRLF. Returns the whole reply. */
const char *raw_request(const struct caller *caller, const char *method_and_path,
                        const char *headers, const char *body);

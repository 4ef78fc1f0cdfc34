/* HashiCorp Vault as a peer: one node on loopback with raft storage, no TLS and no audit, and a
 * P-256 authority in its PKI engine. */
#pragma once

#include "base/net/http.h"
#include "tests/support/site.h"

struct vault {
    struct site *site;
    struct process process;
    struct http *http;
    const char *url;
    const char *token_header;
};

/* False if it is not on the PATH. */
bool vault_start(struct vault *vault, struct site *site);
void vault_stop(struct vault *vault);

/* A POST that takes the reference to its body. */
void vault_send(const struct vault *vault, const char *path, json_t *body,
                void (*done)(void *context, const struct http_reply *reply), void *context);
/* The same, and waits. The site owns the reply, which is NULL after a failure. */
json_t *vault_call(const struct vault *vault, const char *path, json_t *body);

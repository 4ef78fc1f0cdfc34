/* A client's connection: TLS, and the limits that evhttp lacks. evhttp times out only on silence,
 * which a client can avoid by sending slowly, and it buffers input without bound. */
#pragma once

#include "portal/jobs/pool.h"
#include "portal/server/connection_limits.h"
#include "portal/server/listener.h"
#include "portal/settings.h"

#include <event2/http.h>
#include <openssl/ssl.h>
#include <stdbool.h>

enum {
    MAX_HEADER_BYTES = 16 << 10,
    MAX_BODY_BYTES = 256 << 10,
};

struct connection;

/* All of a server's connections. They are kept within the settings and the listener's room. */
struct connections *connections_new(struct event_base *base, struct listener *listener,
                                    const struct settings *settings);

/* Only once the event base has been freed, which closes the last of them. */
void connections_free(struct connections *all);

/* Call it every second. */
void connections_review(struct connections *all);

size_t connections_count(const struct connections *all);

/* True while a client has yet to take some of a reply. */
bool connections_are_sending(const struct connections *all);

/* For evhttp's bevcb. The connection is closed when its deadline passes, or to make room. */
struct bufferevent *connection_open(struct connections *all, SSL_CTX *context);

/* Sets its peer group: `name` is a holder's id, or an unauthenticated caller's address. */
void connection_rank(struct connection *connection, enum rank rank, const char *name);

/* NULL if the client has gone, or the request did not come over TLS. */
struct connection *connection_of(struct evhttp_request *request);

const SSL *connection_ssl(const struct connection *connection);

/* Gives the client another whole timeout. */
void connection_extend(struct connection *connection);

/* Keeps evhttp from reading on while a request is with the pool, which it would take for a fault.
 * If `notice_close`, it still sees the client leave. */
void connection_pause(struct connection *connection, bool notice_close);

/* Bytes that the client has yet to take. */
size_t connection_backlog(const struct connection *connection);

/* Has a short reply's head and body go as one TLS record, and so as one packet. */
void connection_join_output(struct connection *connection);

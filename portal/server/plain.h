/* A listener that answers one GET on each connection, in plain HTTP. evhttp cannot bound its
 * connections, and those of this listener must never take the descriptors that the API needs. */
#pragma once

#include "base/error.h"

struct event_base;
struct plain;
struct plain_connection;

/* Must lead to one plain_answer, at once or later. The path has no query. */
typedef void plain_handler(void *context, struct plain_connection *connection, const char *path);

/* `address` is an IP address and a port. */
struct plain *plain_listen(struct event_base *base, const char *address, plain_handler *handler,
                           void *context, struct error *err);

/* Every connection that the handler got must have been answered. */
void plain_close(struct plain *plain);

/* `status` is like "200 OK". */
void plain_answer(struct plain_connection *connection, const char *status, const char *content_type,
                  const char *body);

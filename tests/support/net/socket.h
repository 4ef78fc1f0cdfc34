/* TCP on 127.0.0.1. No descriptor is inherited by a child, and none holds back small writes. */
#pragma once

#include <stdint.h>

/* Holds a free port, which it puts in *port, so that the system gives it to nobody else. A server
 * that names the port can still listen on it, and until one does, callers are refused. */
int socket_reserve(uint16_t *port);

/* Listens on a free port, which it puts in *port. */
int socket_listen(uint16_t *port);

/* -1 if nobody is waiting. */
int socket_accept(int listener);

/* -1 if nobody listens. A read gives up after WAIT_TIMEOUT. */
int socket_connect(uint16_t port);

/* The same from another loopback address. */
int socket_connect_from(const char *source, uint16_t port);

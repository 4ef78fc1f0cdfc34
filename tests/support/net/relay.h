/* A bad network: a TCP relay on the loopback address, between a client and a portal. It runs in a
 * thread, so it keeps working while the test waits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct relay;

struct relay *relay_start(uint16_t portal_port);
void relay_stop(struct relay *relay);

/* https://127.0.0.1:PORT */
const char *relay_url(const struct relay *relay);

/* From now on, bytes take that many milliseconds each way. */
void relay_delay(struct relay *relay, int64_t delay);

/* Drops all that the portal sends on the connections that are open now. New ones work. */
void relay_swallow_replies(struct relay *relay);

/* Closes the connections that are open now. New ones work. */
void relay_cut(struct relay *relay);

/* Totals since the start. */
size_t relay_connections(struct relay *relay);
size_t relay_swallowed_bytes(struct relay *relay);

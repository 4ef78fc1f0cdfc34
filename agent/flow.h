/* One direction of a relay. It reads only when all that it read before has been written. */
#pragma once

#include "agent/portal/lease.h"

#include <stddef.h>

enum {
    FLOW_BYTES = 64 * 1024
};

struct flow {
    int from, to;
    size_t start, end; /* of what waits to be written */
    bool ended;        /* no more will pass: one of the sockets has closed or failed */
    int64_t total;     /* written so far */
    char bytes[FLOW_BYTES];
};

/* Reads once and writes once, without blocking. Nothing is written unless the lease holds. */
void flow_advance(struct flow *flow, const struct lease *lease);

bool flow_wants_to_read(const struct flow *flow);
bool flow_wants_to_write(const struct flow *flow);

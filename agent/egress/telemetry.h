/* The egress proxy also serves as Claude Code's OTLP collector. */
#pragma once

#include "agent/egress/request.h"

enum {
    TELEMETRY_MAX_BYTES = 8 << 20 /* of a batch, compressed or not */
};

/* Answers the request, or returns false if it is no telemetry. */
bool telemetry_serve(struct request *request);

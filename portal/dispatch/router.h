/* Every route. docs/openapi.yaml describes the same ones, and a test keeps the two in step. */
#pragma once

#include "portal/dispatch/call.h"

extern const struct route routes[];
extern const size_t route_count;

const char *method_name(enum method method);

/* The route for a request. *key is set to the still-encoded text that stood for {...}, if any; the
 * caller frees it. */
const struct route *route_find(enum method method, const char *path, char **key, struct error *err);

/* Passes the gate, reads the input and runs the handler, on call->store. */
bool route_run(struct call *call, struct error *err);

/* After a route's outside call: passes the gate again and runs its last handler. */
bool route_resume(struct call *call, struct error *err);

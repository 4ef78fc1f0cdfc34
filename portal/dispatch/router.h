/* Finds the route for a request, and runs it. docs/openapi.yaml describes every route, and a test
 * keeps the two in step. */
#pragma once

#include "portal/dispatch/call.h"

/* The routes of all features. A fixed path wins over a pattern, so /v1/vms/count is never taken
 * for /v1/vms/{id}, whatever the order of the rows. */
struct router {
    struct route *routes; /* in the order of the tables; a row with no path ends them */
    size_t count;
    const struct route **fixed; /* sorted by method and path */
    size_t fixed_count;
    const struct route **patterns; /* those with {...}; NULL ends them */
};

/* NULL ends the list of tables, and a row with no path ends each table. */
struct router *router_new(const struct route *const *tables);
void router_free(struct router *router);

const char *method_name(enum method method);

/* *key is set to the still-encoded text that stood for {...}, if any; the caller frees it. */
const struct route *route_find(const struct router *router, enum method method, const char *path,
                               char **key, struct error *err);

/* Authorizes the call, reads its input and runs the handler, on call->store. */
bool route_run(struct call *call, struct error *err);

/* After a route's outside call: authorizes the call again, and runs the `after` handler. */
bool route_resume(struct call *call, struct error *err);

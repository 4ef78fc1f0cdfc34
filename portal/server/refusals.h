/* Refused requests as audit events. The first of a kind is logged at once and its repeats as one
 * summary per window, so that nobody can flood the log. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/jobs/pool.h"

struct refusals;

struct refusals *refusals_new(struct event_base *base, struct pool *pool,
                              const struct portal *portal);

/* Submits the outstanding summaries to the pool, which must still be running. */
void refusals_flush(struct refusals *refusals);
void refusals_free(struct refusals *refusals);

/* Counts the refusal. If it is the first of its kind, returns a record of it for the log. */
json_t *refusals_note(struct refusals *refusals, const struct call *call, enum error_code code);

/* For a record that could not be logged: it is counted in its kind's next summary. */
void refusals_put_back(struct refusals *refusals, json_t *refusal);

/* Saying so where a request reaches back to events that are archived. */
#pragma once

#include "portal/dispatch/call.h"

/* rows_list for events. */
route_handler archived_list;

/* Gives the reply `archived`: {seq, until}, unless `q` asks only for later events. */
bool archived_describe(const struct call *call, struct error *err);

/* Fails if the stream's next event is gone. One that has yet to start and was given no place
 * begins at the first that is left. */
bool archived_check_stream(struct call *call, struct error *err);

/* What this process counts as it works. The counts are the process's own, as Prometheus expects,
 * so that whatever has something to count needs no handle. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stdint.h>

struct call;

/* Time spent, in microseconds. Zero-initialised means stopped, at nothing. */
struct stopwatch {
    int64_t since;
    int64_t spent;
};

void stopwatch_start(struct stopwatch *stopwatch);
/* Returns all the time so far. It may be stopped already. */
int64_t stopwatch_stop(struct stopwatch *stopwatch);

/* On the loop's thread: counts a request that is being answered, and logs it at the debug level. */
void tally_request(const struct call *call, int status);

/* These three are for any thread. */
void tally_commit(struct stopwatch *stopwatch, bool committed);
void tally_connections(int change);
/* The time of the alert that the webhook has yet to take; 0 if there is none. */
void tally_webhook(int64_t waiting_since);

/* On the loop's thread. */
void tally_describe(struct buf *out);

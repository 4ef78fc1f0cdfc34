/* What this process counts as it works. The counts are the process's own, as Prometheus expects,
 * so that whatever has something to count needs no handle. Any thread may count. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stdint.h>

/* Time spent, in microseconds. Zero-initialised means stopped, at nothing. */
struct stopwatch {
    int64_t since;
    int64_t spent;
};

void stopwatch_start(struct stopwatch *stopwatch);
/* Returns all the time so far. It may be stopped already. */
int64_t stopwatch_stop(struct stopwatch *stopwatch);

void tally_commit(struct stopwatch *stopwatch, bool committed);
/* The time of the alert that the webhook has yet to take; 0 if there is none. */
void tally_webhook(int64_t waiting_since);
int64_t tally_webhook_waiting_since(void);

void tally_describe(size_t connections, struct buf *out);

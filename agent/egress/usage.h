/* Reports model calls to the portal. They wait in the spool as sums, and become reports only while
 * no other report waits, so that they never delay a cut's report. */
#pragma once

#include "agent/egress/otlp.h"
#include "agent/portal/spool.h"
#include "base/loop.h"

/* The caller sets the first two. */
struct usage {
    struct loop *loop;
    struct spool *spool;
    struct timer timer;
};

/* Begins with what an earlier agent left in the spool. */
void usage_start(struct usage *usage);
void usage_stop(struct usage *usage);

/* Counts the calls that it has not seen. False unless all are on disk: send them again later. */
bool usage_take(struct usage *usage, const struct model_calls *calls);

/* Reports to the portal which hosts a sandbox reached or was refused. The first event for a host is
 * reported at once, and its repeats as one count for each window. */
#pragma once

#include "agent/egress/wire.h"
#include "agent/portal/spool.h"
#include "base/loop.h"

/* The caller sets the first two, and keeps `window` up to date. */
struct egress_events {
    struct loop *loop;
    struct spool *spool;
    int64_t window;
    json_t *counters;
    struct timer timer;
};

void egress_events_start(struct egress_events *events);

/* Reports the repeats so far. */
void egress_events_stop(struct egress_events *events);

void egress_events_add(struct egress_events *events, const struct egress_event *event);

/* Call it when the rules change. The next event for any host is then reported at once. */
void egress_events_reset_window(struct egress_events *events);

/* The hosts that a sandbox reached and was refused, on their way to the portal. The first visit of
 * a kind is reported at once, and its repeats as one count for each window. */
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

/* For when the rules change: the next visit to any host is then news. */
void egress_events_reset_window(struct egress_events *events);

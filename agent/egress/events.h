/* The hosts that a sandbox reached and was refused, on their way to the portal. The first visit of
 * a kind is reported at once, and its repeats as one count for each window. */
#pragma once

#include "agent/egress/wire.h"
#include "agent/portal/spool.h"
#include "base/loop.h"

/* The caller sets the first two, and keeps `window` up to date. */
struct visits {
    struct loop *loop;
    struct spool *spool;
    int64_t window;
    json_t *tallies;
    struct timer timer;
};

void visits_start(struct visits *visits);

/* Reports the repeats so far. */
void visits_stop(struct visits *visits);

void visits_note(struct visits *visits, const struct visit *visit);

/* For when the rules change: the next visit to any host is then news. */
void visits_close_window(struct visits *visits);

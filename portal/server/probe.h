/* A look at the store that all who ask share. It runs only when asked and at most once a second, so
 * no crowd can add to its cost. For the loop's thread only. */
#pragma once

#include "portal/jobs/pool.h"
#include "portal/portal.h"

struct probe;

struct probe_step {
    /* NULL ends the list. It may add to the findings' text. */
    bool (*run)(const struct portal *portal, struct store *store, struct buf *text,
                struct error *err);
    enum lane lane;
};

struct findings {
    bool fine; /* every step succeeded, and in time */
    const char *text;
};

typedef void probe_answer_fn(void *context, struct findings findings);

/* Every step runs, whether or not the one before it failed. */
struct probe *probe_new(struct event_base *base, struct pool *pool, const struct portal *portal,
                        const struct probe_step *steps);

/* After pool_stop, which answers whoever still waits. */
void probe_free(struct probe *probe);

/* `answer` runs once: at once, or within a few seconds even if the store hangs. */
void probe_ask(struct probe *probe, probe_answer_fn *answer, void *context);

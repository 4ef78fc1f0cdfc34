/* What the organisation does while the demo runs. Nothing here revokes, holds or releases. */
#pragma once

#include "demo/sim_client.h"

enum {
    MOST_RETRIES = 4
};

/* A laptop that has just been blocked, and does not know it yet. */
struct retry {
    char *device; /* NULL for a free slot */
    int64_t due;
};

struct world {
    struct sim_clients clients;
    const struct organisation *organisation;
    struct rng rng;
    json_t *blocked; /* by device id, true or false: what the event stream has said since seeding */
    struct retry retries[MOST_RETRIES];
    size_t joiners;
};

struct behaviour {
    int64_t interval; /* on average */
    void (*act)(struct world *world);
};

extern const struct behaviour behaviours[];
extern const size_t behaviour_count;

/* Takes each event of the portal's stream. */
void world_notice(struct world *world, const json_t *event);
void world_free(struct world *world);

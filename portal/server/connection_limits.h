/* Chooses which connection to close when there are too many. Each belongs to a peer group: that of
 * its address while it is unauthenticated, and that of its holder once a request has been
 * authorized. The oldest connection of the largest group is closed, so a flood from one peer only
 * displaces that peer's own connections. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/* In the order in which they are closed. */
enum rank {
    RANK_UNAUTHENTICATED,
    RANK_MACHINE, /* a laptop or a VM */
    RANK_STAFF,
    RANK_COUNT,
};

struct connection_limits {
    size_t slots;
    size_t unauthenticated; /* by weight */
    size_t per_holder;
};

/* A connection's part in the limits. Zero-initialised, it is in no group. */
struct slot {
    struct peer_group *group;
    size_t weight;
    TAILQ_ENTRY(slot) neighbours;
};

struct peer_groups *peer_groups_new(void);

/* Every slot must have been removed. */
void peer_groups_free(struct peer_groups *groups);

/* Moves the slot to that group, with a weight of 1. It does nothing if the slot is there. */
void peer_groups_place(struct peer_groups *groups, struct slot *slot, enum rank rank,
                       const char *name);
void peer_groups_remove(struct peer_groups *groups, struct slot *slot);

/* Has an unauthenticated connection count as that many, for the memory that it takes. Others always
 * count as 1. */
void peer_groups_weigh(struct peer_groups *groups, struct slot *slot, size_t weight);

/* The next slot to close now that `latest` has been placed or weighed, or NULL. */
struct slot *peer_groups_excess(const struct peer_groups *groups, const struct slot *latest,
                                const struct connection_limits *limits);

/* Who must give way when there are too many connections. Each has a seat in a party: that of its
 * address while it is a stranger, and that of its holder once the gate has admitted one. It is
 * always the oldest seat of the largest party that goes, so a crowd only ever pushes out its own.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/* In the order in which they give way. */
enum rank {
    RANK_STRANGER,
    RANK_MACHINE, /* a laptop or a VM */
    RANK_STAFF,
    RANK_COUNT,
};

struct seating_limits {
    size_t seats;
    size_t strangers; /* by weight */
    size_t per_holder;
};

/* Lives in its owner. Zero-initialised, it is in no party. */
struct seat {
    struct party *party;
    size_t weight;
    TAILQ_ENTRY(seat) neighbours;
};

struct seating *seating_new(void);

/* Every seat must have left. */
void seating_free(struct seating *seating);

/* Moves the seat to that party, with a weight of 1. It does nothing if the seat is there. */
void seating_place(struct seating *seating, struct seat *seat, enum rank rank, const char *name);
void seating_leave(struct seating *seating, struct seat *seat);

/* Has a stranger count as that many, for the memory that it takes. Others always count as 1. */
void seating_weigh(struct seating *seating, struct seat *seat, size_t weight);

/* A seat that must leave now that `latest` has been placed or weighed, or NULL. */
struct seat *seating_surplus(const struct seating *seating, const struct seat *latest,
                             const struct seating_limits *limits);

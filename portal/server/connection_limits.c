#include "portal/server/connection_limits.h"

#include "base/alloc.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    TIERS = 24,
    /* Whoever is new starts as a stranger, so holders may not take the last quarter from them. */
    STRANGERS_PART = 4,
};

struct party {
    enum rank rank;
    char *name;
    size_t weight;
    TAILQ_HEAD(, seat) seats; /* oldest first */
    TAILQ_ENTRY(party) peers;
};

TAILQ_HEAD(tier, party);

struct seating {
    void *parties; /* a tree, by rank and name */
    size_t seats[RANK_COUNT];
    size_t strangers_weight;
    struct tier tiers[RANK_COUNT][TIERS]; /* parties, by the logarithm of their weight */
};

struct seating *seating_new(void)
{
    struct seating *seating = xcalloc(1, sizeof *seating);
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (size_t tier = 0; tier < TIERS; tier++)
            TAILQ_INIT(&seating->tiers[rank][tier]);
    return seating;
}

void seating_free(struct seating *seating)
{
    free(seating);
}

static int compare(const void *left, const void *right)
{
    const struct party *a = left;
    const struct party *b = right;
    return a->rank == b->rank ? strcmp(a->name, b->name) : (int)a->rank - (int)b->rank;
}

static struct tier *tier_of(struct seating *seating, const struct party *party)
{
    size_t tier = 0;
    while (party->weight >> (tier + 1) && tier + 1 < TIERS)
        tier++;
    return &seating->tiers[party->rank][tier];
}

static void set_weight(struct seating *seating, struct seat *seat, size_t weight)
{
    struct party *party = seat->party;
    if (party->weight)
        TAILQ_REMOVE(tier_of(seating, party), party, peers);
    party->weight = party->weight - seat->weight + weight;
    if (party->rank == RANK_STRANGER)
        seating->strangers_weight = seating->strangers_weight - seat->weight + weight;
    seat->weight = weight;
    if (party->weight)
        TAILQ_INSERT_TAIL(tier_of(seating, party), party, peers);
}

void seating_leave(struct seating *seating, struct seat *seat)
{
    struct party *party = seat->party;
    if (!party)
        return;
    set_weight(seating, seat, 0);
    TAILQ_REMOVE(&party->seats, seat, neighbours);
    seating->seats[party->rank]--;
    seat->party = NULL;
    if (party->weight)
        return;
    tdelete(party, &seating->parties, compare);
    free(party->name);
    free(party);
}

static struct party *find_party(struct seating *seating, const struct party *wanted)
{
    struct party *const *found = tfind(wanted, &seating->parties, compare);
    if (found)
        return *found;
    struct party *party = xcalloc(1, sizeof *party);
    *party = (struct party){wanted->rank, .name = xstrdup(wanted->name)};
    TAILQ_INIT(&party->seats);
    if (!tsearch(party, &seating->parties, compare))
        fatal("out of memory");
    return party;
}

void seating_place(struct seating *seating, struct seat *seat, enum rank rank, const char *name)
{
    const struct party wanted = {rank, .name = (char *)name};
    if (seat->party && compare(seat->party, &wanted) == 0)
        return;
    seating_leave(seating, seat);
    seat->party = find_party(seating, &wanted);
    TAILQ_INSERT_TAIL(&seat->party->seats, seat, neighbours);
    seating->seats[rank]++;
    set_weight(seating, seat, 1);
}

void seating_weigh(struct seating *seating, struct seat *seat, size_t weight)
{
    if (seat->party && seat->party->rank == RANK_STRANGER && seat->weight != weight)
        set_weight(seating, seat, weight);
}

static struct seat *first_to_go(const struct seating *seating, enum rank rank)
{
    for (size_t tier = TIERS; tier > 0; tier--) {
        const struct party *party = TAILQ_FIRST(&seating->tiers[rank][tier - 1]);
        if (party)
            return TAILQ_FIRST(&party->seats);
    }
    return NULL;
}

struct seat *seating_surplus(const struct seating *seating, const struct seat *latest,
                             const struct seating_limits *limits)
{
    const struct party *party = latest->party;
    if (party && party->rank != RANK_STRANGER && party->weight > limits->per_holder)
        return TAILQ_FIRST(&party->seats);
    if (seating->strangers_weight > limits->strangers)
        return first_to_go(seating, RANK_STRANGER);

    const size_t *seats = seating->seats;
    if (seats[RANK_STRANGER] + seats[RANK_MACHINE] + seats[RANK_STAFF] <= limits->seats)
        return NULL;
    if (seats[RANK_STRANGER] > limits->seats / STRANGERS_PART)
        return first_to_go(seating, RANK_STRANGER);
    return first_to_go(seating, seats[RANK_MACHINE] ? RANK_MACHINE : RANK_STAFF);
}

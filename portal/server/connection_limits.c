#include "portal/server/connection_limits.h"

#include "base/alloc.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    TIERS = 24,
    /* Every connection starts unauthenticated, so a quarter of the limit is kept for those. */
    UNAUTHENTICATED_PART = 4,
};

struct peer_group {
    enum rank rank;
    char *name;
    size_t weight;
    TAILQ_HEAD(, slot) slots; /* oldest first */
    TAILQ_ENTRY(peer_group) peers;
};

TAILQ_HEAD(tier, peer_group);

struct peer_groups {
    void *tree; /* of groups, by rank and name */
    size_t slots[RANK_COUNT];
    size_t unauthenticated_weight;
    struct tier tiers[RANK_COUNT][TIERS]; /* groups, by the logarithm of their weight */
};

struct peer_groups *peer_groups_new(void)
{
    struct peer_groups *groups = xcalloc(1, sizeof *groups);
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (size_t tier = 0; tier < TIERS; tier++)
            TAILQ_INIT(&groups->tiers[rank][tier]);
    return groups;
}

void peer_groups_free(struct peer_groups *groups)
{
    free(groups);
}

static int compare(const void *left, const void *right)
{
    const struct peer_group *a = left;
    const struct peer_group *b = right;
    return a->rank == b->rank ? strcmp(a->name, b->name) : (int)a->rank - (int)b->rank;
}

static struct tier *tier_of(struct peer_groups *groups, const struct peer_group *group)
{
    size_t tier = 0;
    while (group->weight >> (tier + 1) && tier + 1 < TIERS)
        tier++;
    return &groups->tiers[group->rank][tier];
}

static void set_weight(struct peer_groups *groups, struct slot *slot, size_t weight)
{
    struct peer_group *group = slot->group;
    if (group->weight)
        TAILQ_REMOVE(tier_of(groups, group), group, peers);
    group->weight = group->weight - slot->weight + weight;
    if (group->rank == RANK_UNAUTHENTICATED)
        groups->unauthenticated_weight = groups->unauthenticated_weight - slot->weight + weight;
    slot->weight = weight;
    if (group->weight)
        TAILQ_INSERT_TAIL(tier_of(groups, group), group, peers);
}

void peer_groups_remove(struct peer_groups *groups, struct slot *slot)
{
    struct peer_group *group = slot->group;
    if (!group)
        return;
    set_weight(groups, slot, 0);
    TAILQ_REMOVE(&group->slots, slot, neighbours);
    groups->slots[group->rank]--;
    slot->group = NULL;
    if (group->weight)
        return;
    tdelete(group, &groups->tree, compare);
    free(group->name);
    free(group);
}

static struct peer_group *find_group(struct peer_groups *groups, const struct peer_group *wanted)
{
    struct peer_group *const *found = tfind(wanted, &groups->tree, compare);
    if (found)
        return *found;
    struct peer_group *group = xcalloc(1, sizeof *group);
    *group = (struct peer_group){wanted->rank, .name = xstrdup(wanted->name)};
    TAILQ_INIT(&group->slots);
    if (!tsearch(group, &groups->tree, compare))
        fatal("out of memory");
    return group;
}

void peer_groups_place(struct peer_groups *groups, struct slot *slot, enum rank rank,
                       const char *name)
{
    const struct peer_group wanted = {rank, .name = (char *)name};
    if (slot->group && compare(slot->group, &wanted) == 0)
        return;
    peer_groups_remove(groups, slot);
    slot->group = find_group(groups, &wanted);
    TAILQ_INSERT_TAIL(&slot->group->slots, slot, neighbours);
    groups->slots[rank]++;
    set_weight(groups, slot, 1);
}

void peer_groups_weigh(struct peer_groups *groups, struct slot *slot, size_t weight)
{
    if (slot->group && slot->group->rank == RANK_UNAUTHENTICATED && slot->weight != weight)
        set_weight(groups, slot, weight);
}

static struct slot *first_to_go(const struct peer_groups *groups, enum rank rank)
{
    for (size_t tier = TIERS; tier > 0; tier--) {
        const struct peer_group *group = TAILQ_FIRST(&groups->tiers[rank][tier - 1]);
        if (group)
            return TAILQ_FIRST(&group->slots);
    }
    return NULL;
}

struct slot *peer_groups_excess(const struct peer_groups *groups, const struct slot *latest,
                                const struct connection_limits *limits)
{
    const struct peer_group *group = latest->group;
    if (group && group->rank != RANK_UNAUTHENTICATED && group->weight > limits->per_holder)
        return TAILQ_FIRST(&group->slots);
    if (groups->unauthenticated_weight > limits->unauthenticated)
        return first_to_go(groups, RANK_UNAUTHENTICATED);

    const size_t *slots = groups->slots;
    if (slots[RANK_UNAUTHENTICATED] + slots[RANK_MACHINE] + slots[RANK_STAFF] <= limits->slots)
        return NULL;
    if (slots[RANK_UNAUTHENTICATED] > limits->slots / UNAUTHENTICATED_PART)
        return first_to_go(groups, RANK_UNAUTHENTICATED);
    return first_to_go(groups, slots[RANK_MACHINE] ? RANK_MACHINE : RANK_STAFF);
}

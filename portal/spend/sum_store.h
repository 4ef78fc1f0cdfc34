/* The sums that reports read: a project's bill by day, and a person's estimates by hour. Each is
 * there once as a total and again in detail. */
#pragma once

#include "portal/spend/import_store.h"
#include "portal/spend/series.h"

struct sum {
    int month;
    bool detailed;
    const char *owner; /* a folded project, or for an estimate a person */
    const char *currency;
    const char *model, *kind, *location; /* "" in a total */
    int64_t covered;                     /* the end of the owner's last billed usage */
    struct series series;
};

struct sum_selection {
    int month;
    bool detailed;
    const char *owners;     /* optional: a JSON list of the only ones */
    const char *allowed_in; /* optional, for a bill: a JSON list; selects all other locations */
};

typedef void sum_visitor(void *context, const struct sum *sum);

bool store_each_billed(struct store *store, struct sum_selection selection, sum_visitor *visit,
                       void *context, struct error *err);
bool store_each_estimated(struct store *store, struct sum_selection selection, sum_visitor *visit,
                          void *context, struct error *err);

/* Makes the group's sums valid only up to this generation. Add the new ones afterwards. */
bool store_retire_sums(struct store *store, int64_t generation, struct group group,
                       struct error *err);
bool store_add_sum(struct store *store, int64_t generation, const struct sum *sum,
                   struct error *err);

/* Whether any sums have ended, and removing some of them. */
bool store_has_ended_sums(struct store *store, bool *any, struct error *err);
bool store_sweep_sums(struct store *store, struct error *err);

/* Adds to one slot of the estimate that `sum` names. */
bool store_add_estimate(struct store *store, const struct sum *sum, int slot, decimal amount,
                        struct error *err);

/* Counts the other models for which the sum's owner has estimates in that month. */
bool store_count_other_models(struct store *store, const struct sum *sum, int64_t *count,
                              struct error *err);

/* An import generation updates the sums for an import, or for its undoing. It is written a few
 * groups at a time, and becomes visible all at once. Only one generation is under way at a time. */
struct generation {
    int64_t number; /* 0 while another import's is under way */
    bool is_new;
    int month; /* with the next two, the latest group that is done */
    char *currency, *project;
    int64_t bundles; /* of the import's that are done */
    json_t *changes;
};

#define AUTO_GENERATION AUTO(generation_free)

/* Goes on with the import's generation, or starts one. Call generation_free whatever the result. */
bool store_take_generation(struct store *store, const struct import *import,
                           struct generation *generation, struct error *err);
void generation_free(struct generation *generation);

/* Steps to the import's next group. */
bool store_next_group(struct store *store, const struct import *import,
                      struct generation *generation, bool *found, struct error *err);
bool store_save_generation(struct store *store, const struct generation *generation,
                           struct error *err);

/* Saves the import in its new state, and applies the generation unless the import was dropped. */
bool store_end_generation(struct store *store, const struct import *import,
                          const struct generation *generation, struct error *err);

/* Working out one group's sums afresh, with an import or without it. */
#pragma once

#include "base/names.h"
#include "portal/spend/sum_store.h"

/* Set the first three members. It remembers items from one group to the next. */
struct settling {
    struct store *store;
    const struct import *import;
    struct generation *generation;

    struct names item_numbers;
    struct item *items;
    size_t item_capacity;
};

#define AUTO_SETTLING AUTO(settling_free)

/* Does the group at which the generation stands, and adds to the generation's changes.
 * ERROR_CONFLICT if the import cannot be laid over what is there. */
bool settle_group(struct settling *settling, struct error *err);
void settling_free(struct settling *settling);

/* From the charges that count to a project's sums by day. */
#pragma once

#include "portal/spend/import_store.h"
#include "portal/spend/layers.h"
#include "portal/spend/sku.h"

struct item {
    struct strlist texts; /* service, SKU and location */
    struct sku sku;
};

/* Writes the group's sums for the generation. The charges' items are indexes into `items`. */
bool spread_into_sums(struct store *store, int64_t generation, struct group group,
                      const struct standing *standing, const struct item *items, struct error *err);

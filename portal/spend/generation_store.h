/* Bringing the sums in line with an import, or with its undoing: written a few groups at a time,
 * and shown all at once. Only one edition is under way. */
#pragma once

#include "portal/spend/import_store.h"

struct edition {
    int64_t number; /* 0 while another import's is under way */
    bool is_new;
    int month; /* with the next two, the latest group that is done */
    char *currency, *project;
    int64_t bundles; /* of the import's that are done */
    json_t *changes;
};

#define AUTO_EDITION AUTO(edition_free)

/* Goes on with the import's edition, or starts one. Call edition_free whatever the result. */
bool store_take_edition(struct store *store, const struct import *import, struct edition *edition,
                        struct error *err);
void edition_free(struct edition *edition);

/* Steps to the import's next group. */
bool store_next_group(struct store *store, const struct import *import, struct edition *edition,
                      bool *found, struct error *err);
bool store_save_edition(struct store *store, const struct edition *edition, struct error *err);

/* Saves the import in its new state, and applies the edition unless the import was dropped. */
bool store_end_edition(struct store *store, const struct import *import,
                       const struct edition *edition, struct error *err);

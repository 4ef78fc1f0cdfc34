/* How fresh the spend figures are. */
#pragma once

#include "base/decimal.h"
#include "portal/db/store.h"

struct spend_state {
    int64_t revision;  /* rises with each import, undo, budget and assignment */
    int64_t estimated; /* when the latest estimate came in, or 0 */
};

bool store_spend_state(struct store *store, struct spend_state *state, struct error *err);
bool store_revise_spend(struct store *store, struct error *err);

/* Gives back the memory that reading whole months has left in this connection and thread. */
bool store_shed_memory(struct store *store, struct error *err);

/* What the imports in force say of a month. */
struct billed_month {
    int64_t from, through; /* 0 with no bill */
    int64_t imported;
    bool invoiced;      /* every account's whole invoice is there */
    bool has_successor; /* a later month has a bill */

    /* Of this month's bill or else the latest before it. */
    int currency_count;
    char currency[4];
    decimal rate; /* 0 if none gave one */
};

bool store_billed_month(struct store *store, int month, struct billed_month *billed,
                        struct error *err);

/* Posting sums and budgets to a ledger's rows, for ledger.c only. */
#pragma once

#include "portal/spend/budget_store.h"
#include "portal/spend/ledger.h"
#include "portal/spend/sum_store.h"

/* Keys are numbers of people, teams, projects or labels, moved up to make room for these. */
enum {
    KEY_UNATTRIBUTED,
    KEY_NONE,
    FIRST_KEY,
};

enum {
    ANY = -2,
    HOURS_IN_MONTH = 31 * 24 + 1,
};

struct reading {
    struct ledger *ledger;
    int person, team, project; /* that the query asks for, or ANY */
    bool *visible_teams;       /* NULL for all */
    int visible_count;
    int64_t *covered; /* by person */
    size_t covered_capacity;
    int64_t month_start;
    int day_of_hour[HOURS_IN_MONTH];
};

/* The context is a reading. A month's bill comes before its estimates. */
sum_visitor post_billed, post_estimated;
void post_budget(void *context, const char *key, const struct budget *budget);

/* A month's spend, grouped one way: the one place that joins bills, estimates, people and budgets,
 * and that applies a role's scope. */
#pragma once

#include "api/model/spend.h"
#include "base/decimal.h"
#include "portal/settings.h"
#include "portal/spend/people.h"
#include "portal/spend/state_store.h"

enum {
    DAYS_BEFORE = 28, /* of the month, for what is usual */
    LEDGER_DAYS = DAYS_BEFORE + 31,
};

/* The texts are optional, and each narrows it. They are keys as the rows have them. */
struct spend_query {
    int month;
    enum spend_by by;
    const char *scope; /* a JSON list of the only teams to be seen; NULL for all */
    const char *user, *team, *project, *model;
    bool outside; /* only the use of models in locations that are not allowed */
};

struct ledger_row {
    int key; /* see ledger_key */
    char currency[4];
    int team; /* the latest that any of it fell to */
    int team_day;
    bool in_month; /* if not, it is here only for last month or its budget */
    decimal billed, estimated, last_month;
    decimal unbilled; /* the estimates for the time that the bill does not cover */
    int64_t tokens;
    bool has_budget, blocks;
    decimal budget, budget_as_set; /* the second may be in dollars */
    char *locations;               /* for a query of what is outside */
    decimal days[LEDGER_DAYS];     /* billed and unbilled */
    struct ledger_row *same_key;
};

struct ledger {
    struct spend_query query;
    struct ledger_row **rows;
    size_t count;

    int64_t now;
    int first_day;
    struct spend_state state;
    struct billed_month billed;
    char currency[4]; /* that estimates are shown in */
    decimal rate;     /* to a dollar */
    bool rate_is_configured;
    int earliest_day;        /* with any spend, among the rows' days */
    struct strlist unpriced; /* models, in a query that reads them */

    struct people people;
    struct names labels;
    size_t capacity;
    struct ledger_row **by_key;
    size_t key_capacity;
};

#define AUTO_LEDGER AUTO(ledger_free)

/* The query's texts must outlive the ledger. Start with one that is zeroed, or that was
 * read in the same transaction, whose people are then kept. Call ledger_free whatever the result.
 */
bool ledger_read(struct ledger *ledger, struct store *store, const struct settings *settings,
                 const struct spend_query *query, struct error *err);
void ledger_free(struct ledger *ledger);

const char *ledger_key(const struct ledger *ledger, const struct ledger_row *row);
decimal ledger_so_far(const struct ledger_row *row);

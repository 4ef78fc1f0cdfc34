/* Spend alerts: budgets that are nearly or wholly spent, days far above a person's usual spend, and
 * model use in locations that are not allowed. */
#pragma once

#include "portal/spend/ledger.h"

/* Rows of spend_alerts_resource, the gravest first. `scope` is as in a query. */
json_t *alerts_find(struct store *store, const struct settings *settings, int month,
                    const char *scope, struct error *err);

/* The same without a ledger, for a call that a log shows in a location that is not allowed. */
json_t *alert_of_residency(const char *user, int month, const char *locations);

/* What the routes of spend share with budgets and with an agent's sync. */
#pragma once

#include "portal/dispatch/call.h"

/* A JSON list of the only teams whose money the caller may see; NULL for all. */
const char *spend_scope(const struct call *call);

/* Reads YYYY-MM. NULL or "" is the running month. */
bool spend_month(const struct call *call, const char *text, int *month, struct error *err);

/* Takes one of an agent's usage reports. */
bool usage_take_report(struct call *call, const json_t *report, struct error *err);

/* Checks budgets against spend. A route can name it as its `follow_up`. */
extern const struct periodic_job spend_review_job;

/* The handlers of the routes under /v1/spend, by the file that holds them. */
#pragma once

#include "portal/dispatch/call.h"

/* spend.c */
route_handler spend_report, spend_alerts;

/* A JSON list of the only teams whose money the caller may see; NULL for all. */
const char *spend_scope(const struct call *call);

/* Reads YYYY-MM. NULL or "" is the running month. */
bool spend_month(const struct call *call, const char *text, int *month, struct error *err);

/* budgets.c */
route_handler budgets_list, budgets_set;

/* spend_imports.c */
route_handler imports_list, imports_show, imports_open, imports_stage, imports_close;
route_handler imports_settle, imports_undo;

/* usage.c: takes one of an agent's reports. */
bool usage_take_report(struct call *call, const json_t *report, struct error *err);

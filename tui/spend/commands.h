/* The spend commands, by the file that holds them. */
#pragma once

#include "tui/command/handlers.h"

/* spend_report.c */
command_handler run_spend_report, run_spend_alerts, run_spend_imports, run_spend_budgets;
extern const struct option_spec option_month, option_by, option_model, option_outside, option_match;

/* spend_budget.c */
command_handler run_spend_budget;
extern const struct option_spec option_block;

/* spend_import.c */
command_handler run_spend_import;
extern const struct option_spec option_currency, option_decimal, option_dates;

/* spend_settle.c */
command_handler run_spend_undo;

/* Has the portal finish a closed import, and shows the outcome with the warnings, a list. */
void settle_import(struct invocation *invocation, const char *id, json_t *warnings);

/* Shows how far the invocation has come, as a bar; a percentage below 0 is one that is not known.
 */
void show_progress(struct invocation *invocation, const char *doing, int percent);

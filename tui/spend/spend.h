/* Spend: what its files share, and what other features use. */
#pragma once

#include "api/model/spend.h"
#include "base/clock.h"
#include "base/decimal.h"
#include "tui/console/bindings.h"

extern const struct command *const spend_commands[];
extern const struct command spend_import_command, spend_undo_command;
extern const struct option_spec option_month, option_match, option_currency;
extern const struct screen spend_screen;
extern const struct binding spend_keys[];

/* Has the portal finish a closed import, and shows the outcome with the warnings, a list. */
void settle_import(struct invocation *invocation, const char *id, json_t *warnings);
/* Shows a progress bar. A negative percentage means that it is not known. */
void show_progress(struct invocation *invocation, const char *doing, int percent);

/* The caller frees each of these three, which take a report. */
char *spend_period(const json_t *report);
char *spend_freshness(const json_t *report, int64_t now);
/* The rate of the estimates, and models that had no price; may be "". */
char *spend_caveats(const json_t *report);

/* "120.00 billed + 4.50 estimated since = 124.50 EUR", for a row or a total. */
char *spend_sum_in_words(const json_t *row);

/* An amount in at most that many columns, without cents or with k or M if need be. */
char *amount_fitted(decimal amount, int width);
/* "+12%", or "-" if there is nothing to compare with. */
char *spend_change(const json_t *row);

/* -1 with no budget. */
int budget_percent(const json_t *row);
enum tone tone_of_budget(int percent);

/* The last `width` of a row's days, up to today. The caller frees it. */
char *spend_sparkline(const json_t *row, int days_so_far, int width);
int spend_days_so_far(const json_t *report);
/* Whether today is in the report's month, which only then has a forecast. */
bool spend_is_running(const json_t *report);

/* To the Spend screen with those query parameters; the reference is taken. */
json_t *link_to_spend(json_t *parameters, const char *title);

/* A whole report as a table. */
describe_fn describe_spend_report;
/* A report on one person, for their page. */
describe_fn describe_spend_of_person;
/* A list of alerts, and the same in brief with the month's total as "slow". */
describe_fn describe_spend_alerts, describe_spend_concerns;
describe_fn describe_budgets, describe_imports;

/* What an import added and replaced, month by month. */
void describe_import_changes(struct sheet *sheet, const json_t *import);

enum {
    SPEND_COLUMNS = 15
};

/* Fills in the columns for a report's rows, each of which needs "days_so_far". */
void spend_columns(const json_t *report, struct column columns[SPEND_COLUMNS]);

/* For a page's section. */
char *spend_alerts_path(const json_t *row);
char *spend_path_of_person(const json_t *user);

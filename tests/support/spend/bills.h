/* Bills to import, and reading back what they came to. The site owns each text. The layouts follow
 * Google's documentation. */
#pragma once

#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/seed.h"

#define EXPORT_HEADER                                                                              \
    "billing_account_id,currency,service.description,sku.description,project.id,invoice.month,"    \
    "usage_start_time,export_time,cost,credits\n"

#define OPUS_IN(location) "Claude Opus 5,Claude Opus 5 — Input Tokens — " location

/* A row of an export for August 2026, from its day and hour in UTC, as in "05 12". */
#define AUGUST_ROW(project, used, exported, cost)                                                  \
    "A1,USD," OPUS_IN("eu") "," project ",202608,2026-08-" used ":00:00 UTC,2026-" exported        \
                            ":00:00 UTC," cost ",[]\n"

/* Returns its path. */
const char *bill_save(struct site *site, const char *name, const char *text);

/* Imports the text as the first admin, and returns the import's row. */
json_t *bill_import(struct site *site, const char *text);

/* An export's row for the hour that holds the time. */
const char *bill_row_at(struct site *site, const char *project, int64_t time, const char *location,
                        const char *cost);

/* "key=value key=value", for that field of the rows of /v1/spend?QUERY that have any of it. */
const char *spend_column(struct caller *caller, const char *query, const char *field);

void seed_spender(struct site *site, const char *email, const char *team, const char *project);

/* As an agent reports model calls; a NULL cost is none. */
void report_usage(struct caller *vm, int seq, int64_t time, const char *model, const char *cost);

/* A bill's rows in the compact form in which they are sent to the portal and kept there. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"
#include "base/decimal.h"

#define LARGEST_CHARGE (DECIMAL_ONE * INT64_C(1000000000000000))
#define LARGEST_RATE (DECIMAL_ONE * 10000000)
#define EARLIEST_USAGE (11000 * DAY) /* in the year 2000 */
#define LATEST_USAGE (48000 * DAY)

/* How a source relates to what was imported before it. docs/spend.md has the rule. */
enum source_kind {
    SOURCE_EXPORT,    /* only ever grows */
    SOURCE_STATEMENT, /* restates the hours that it spans, for the projects that it names */
    SOURCE_DOWNLOAD,  /* the same in days, and with the month's late and corrected usage */
    SOURCE_INVOICE,   /* restates its account's whole month */
};

/* Indexed by kind, ended by NULL. */
extern const char *const source_kind_names[];

/* False if there is no such kind. */
bool source_kind_named(const char *name, enum source_kind *kind);

/* Three capital letters. */
bool currency_is_valid(const char *code);

/* One or more rows that differ only in their amounts. Times are minutes since 1970. */
struct charge {
    decimal amount; /* net of credits */
    int32_t item;   /* stands for a service, SKU and location */
    int32_t rows;
    int32_t start, end; /* both 0 for a row that has no dates */
    int32_t exported;   /* 0 if it is not known */
    int32_t bundle;     /* the holder's own grouping, which is not sent */
};

/* "item rows start end exported amount;" */
void charge_write(struct buf *text, const struct charge *charge);
bool charge_take(const char **text, struct charge *charge);
/* Adds the text that charge_take has passed over, with another item. */
void charge_renumber(struct buf *text, const char *start, const char *end, int32_t item);

/* For qsort and bsearch: by bundle, start, and then all else but rows and amount. */
int charge_order(const void *left, const void *right);

/* Sorts by bundle and then start, joins those that differ only in amount, and returns how many
 * are left. */
size_t charges_merge(struct charge *charges, size_t count);

/* Turns a bill's rows, from any source, into what the portal's importer takes: pieces of bounded
 * size, and at the end a list of what they span. It holds a bounded number of rows. */
#pragma once

#include "api/model/charge.h"
#include "base/clock.h"

enum {
    BILL_TEXT_MAX_BYTES = 500,
    BILL_MOST_SPANS = 1000, /* so that the summary fits one request */
    MONTH_OF_PART = -1,
};

/* No text is NULL or longer than BILL_TEXT_MAX_BYTES. */
struct bill_row {
    const char *account, *project, *service, *sku, *location, *currency;
    int month;           /* of the invoice, or MONTH_OF_PART */
    struct period usage; /* zeroes for a row that has no dates */
    int64_t exported;    /* 0 if it is not known */
    decimal amount;      /* net of credits */
    decimal rate;        /* the currency's units to a dollar; 0 if it is not known */
};

/* Rows that stand together. A later part of an import replaces an earlier one just as a later
 * import would. Its source may fill it in as it learns more. */
struct bill_part {
    int number;
    enum source_kind kind;
    int month;
    struct period period; /* that it says it covers, if it says so */
};

struct upload;

struct upload *upload_new(void);
void upload_free(struct upload *upload);

/* A new part, or for the kinds that come split over several files the one that there is. The upload
 * owns it. */
struct bill_part *upload_part(struct upload *upload, enum source_kind kind);
void upload_add(struct upload *upload, const struct bill_part *part, const struct bill_row *row);

/* How many combinations of part, account, month and currency it has met. */
int upload_span_count(const struct upload *upload);

/* When the upload is full, take pieces until none is left, before adding more rows. Do the same
 * after the last row. */
bool upload_is_full(const struct upload *upload);
json_t *upload_take_piece(struct upload *upload);

/* {"rows": N, "spans": [...]}, which closes an import. The caller owns both results. */
json_t *upload_summary(const struct upload *upload);

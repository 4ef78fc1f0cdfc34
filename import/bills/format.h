/* What the readers of the bill formats share. */
#pragma once

#include "base/tabular/objects.h"
#include "import/bills/bill.h"

enum bill_column {
    BILL_AMOUNT,
    BILL_ACCOUNT,
    BILL_PROJECT,
    BILL_SERVICE,
    BILL_SKU,
    BILL_LOCATION,
    BILL_REGION,
    BILL_CURRENCY,
    BILL_RATE,
    BILL_MONTH,
    BILL_START,
    BILL_END,
    BILL_EXPORTED,
    BILL_CREDITS,
    BILL_CREDIT_NAME,
    BILL_HALLMARK,
    BILL_COLUMNS,
};

struct bill_format {
    const struct heading *headings;
    /* Reads the current row, and adds it with bill_add if it is a charge. */
    bool (*read_row)(struct bill *bill, struct error *err);
    bool (*begin)(struct bill *bill, struct error *err); /* optional, as is the next */
    bool (*end)(struct bill *bill, struct error *err);
    bool has_short_footers;
};

extern const struct bill_format export_format, focus_format, cost_table_format, reports_format;

struct bill {
    const struct bill_format *format;
    struct bill_hints hints;
    struct upload *upload;
    struct bill_part *part;
    struct strlist *warnings;

    struct input *input;
    struct layout layouts[5];
    struct heading sure_export[BILL_COLUMNS];
    struct records *records; /* NULL for JSON */
    struct objects objects;
    json_t *object;
    json_t *columns_by_key;
    const json_t *credits; /* of the object, if they are a list */
    const char *cells[BILL_COLUMNS];

    int64_t rows;
    decimal sum;
    decimal sum_before_credits;
    struct period usage;
    char *last_credited; /* the previous row, in a file with a row for each credit */

    /* For a console download. */
    char *currency;
    char *account;
    struct period named_period;
};

/* Finds the format and cells of a JSON object. */
void bill_read_object(struct bill *bill);

/* An empty cell is 0, or no time at all. */
bool bill_number(struct bill *bill, enum bill_column column, decimal *value, struct error *err);
bool bill_moment(struct bill *bill, enum bill_column column, struct moment *moment,
                 struct error *err);

/* A row with the current cells' texts. */
struct bill_row bill_row_of_cells(const struct bill *bill);
bool bill_add(struct bill *bill, const struct bill_row *row, struct error *err);

/* Each warning is given once. */
void bill_warn(struct bill *bill, const char *text);

/* The billing days from one date to another, both included; a month stands for all its days. */
struct period period_of_dates(struct moment first, struct moment last);

/* The "2026-08-01 — 2026-08-31" in a download's name or first lines, or zeroes. */
struct period period_named_in(const char *path, struct piece start);

enum footer {
    NO_FOOTER,
    FOOTER_TOTAL,
    FOOTER_CHARGE,
};

/* What kind of footer the current row of a table is, and then the cell that says so. */
enum footer bill_footer(const struct bill *bill, const char **label);

/* Whether a total is the sum of the rows so far, but for their rounding; the second as a check. */
bool bill_sum_agrees(const struct bill *bill, decimal total, decimal sum);
bool bill_check_total(const struct bill *bill, decimal total, decimal sum, struct error *err);

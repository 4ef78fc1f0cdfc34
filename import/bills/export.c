/* The BigQuery billing export, and FOCUS: rows that each name their own month and hours. */
#include "import/bills/format.h"

#include "api/model/billing_day.h"
#include "base/text.h"

#include <string.h>

static const struct heading export_headings[BILL_COLUMNS] = {
    [BILL_AMOUNT] = {"cost", .required = true},
    [BILL_PROJECT] = {"project.id|project", .required = true},
    [BILL_ACCOUNT] = {.names = "billing_account_id"},
    [BILL_SERVICE] = {.names = "service.description|service"},
    [BILL_SKU] = {.names = "sku.description|sku"},
    [BILL_LOCATION] = {.names = "location.location|location"},
    [BILL_REGION] = {.names = "location.region|region"},
    [BILL_CURRENCY] = {.names = "currency"},
    [BILL_RATE] = {.names = "currency_conversion_rate"},
    [BILL_MONTH] = {.names = "invoice.month|month"},
    [BILL_START] = {.names = "usage_start_time|usage_start_date|usage_date|date|day"},
    [BILL_END] = {.names = "usage_end_time|usage_end_date"},
    [BILL_EXPORTED] = {.names = "export_time"},
    [BILL_CREDITS] = {.names = "credits|credits.amount|credit_amount|total_credits|credits_total|"
                               "credits_sum|credit|credits_json"},
    [BILL_CREDIT_NAME] = {.names = "credits.name|credit_name|credits.id|credits.type|credit_type"},
};

static const struct heading focus_headings[BILL_COLUMNS] = {
    [BILL_AMOUNT] = {"BilledCost", .required = true},
    [BILL_START] = {"ChargePeriodStart", .required = true},
    [BILL_MONTH] = {.names = "BillingPeriodStart"},
    [BILL_END] = {.names = "ChargePeriodEnd"},
    [BILL_CURRENCY] = {.names = "BillingCurrency"},
    [BILL_ACCOUNT] = {.names = "BillingAccountId"},
    [BILL_PROJECT] = {.names = "SubAccountId"},
    [BILL_SERVICE] = {.names = "ServiceName"},
    [BILL_SKU] = {.names = "ChargeDescription"},
    [BILL_REGION] = {.names = "RegionId"},
    [BILL_RATE] = {.names = "x_CurrencyConversionRate"},
};

static bool add_credit(const json_t *credit, decimal *amount, struct error *err)
{
    decimal value = 0;
    if (!decimal_parse(json_text(credit, "amount"), &value))
        return fail(err, ERROR_FAILED, "a credit has no amount that is a number");
    *amount += value;
    return true;
}

/* A list in JSON or as Python prints it, or a sum that someone's query has made of it. */
static bool add_credits(struct bill *bill, decimal *amount, struct error *err)
{
    const char *cell = bill->cells[BILL_CREDITS];
    if (text_equal(cell, "[]"))
        return true;
    const bool listed = *cell == '[' || *cell == '{';
    AUTO_JSON json_t *parsed = listed ? objects_parse(cell) : NULL;
    const json_t *credits = listed ? parsed : bill->credits;
    if (listed && !parsed)
        return fail(err, ERROR_FAILED, "the credits cannot be read: %.60s", cell);
    if (json_is_object(credits))
        return add_credit(credits, amount, err);
    for (size_t i = 0; i < json_array_size(credits); i++)
        if (!add_credit(json_array_get(credits, i), amount, err))
            return false;
    decimal sum = 0;
    if (!credits && !bill_number(bill, BILL_CREDITS, &sum, err))
        return false;
    *amount += sum;
    return true;
}

/* A query that joins on UNNEST(credits) repeats a row, cost and all, for each of its credits. */
static bool check_not_joined(struct bill *bill, struct error *err)
{
    const char *credit = bill->cells[BILL_CREDIT_NAME];
    AUTO_FREE char *previous = string_take(&bill->last_credited);
    if (!*credit)
        return true;
    struct buf row = {0};
    for (enum bill_column column = 0; column < BILL_CREDITS; column++)
        buf_printf(&row, "%s\n", bill->cells[column]);
    const size_t shared = row.length;
    buf_add(&row, credit);
    bill->last_credited = buf_take(&row);
    if (!previous || strncmp(previous, bill->last_credited, shared) != 0 ||
        text_equal(previous, bill->last_credited))
        return true;
    error_set(err, ERROR_FAILED, "the row above is repeated for another credit, cost and all");
    return advise(err, "Sum the credits in a subquery, in place of joining on UNNEST(credits).");
}

/* A spreadsheet takes 202608 for a number, and may write 202,608 or 202608.0. */
static bool is_formatted_month(const char *text, int *month)
{
    char digits[sizeof "202608"] = "";
    size_t count = 0;
    for (; *text && count + 1 < sizeof digits; text++)
        if (*text >= '0' && *text <= '9')
            digits[count++] = *text;
        else if (count != 3)
            return false;
    return !text[strspn(text, ".,0")] && *text != '0' && month_parse(digits, month);
}

static bool read_month(struct bill *bill, struct bill_row *row, struct error *err)
{
    struct moment month;
    if (month_parse(bill->cells[BILL_MONTH], &row->month) ||
        is_formatted_month(bill->cells[BILL_MONTH], &row->month))
        return true;
    if (!bill_moment(bill, BILL_MONTH, &month, err))
        return false;
    /* A billing period starts at midnight somewhere, which in UTC may be the evening before. */
    row->month =
        month.time ? month_of_day((int)((month.time + 14 * HOUR) / DAY)) : bill->hints.month;
    if (row->month != MONTH_OF_PART)
        return true;
    if (!row->usage.end) {
        error_set(err, ERROR_FAILED, "the row has neither an invoice month nor a usage time");
        return advise(err, "Keep those columns, or name the month: --month YYYY-MM.");
    }
    if (bill->rows == 0)
        bill_warn(bill, "it has no invoice month, so rows count in the month of their usage.");
    row->month = billing_month(row->usage.start);
    return true;
}

static bool read_row(struct bill *bill, struct error *err)
{
    struct bill_row row = bill_row_of_cells(bill);
    struct moment start;
    struct moment end;
    struct moment exported;
    const char *label = NULL;
    if (!bill_number(bill, BILL_AMOUNT, &row.amount, err))
        return false;
    /* Someone may have added one in a spreadsheet. */
    if (bill->records && !*bill->cells[BILL_START] && bill_footer(bill, &label) == FOOTER_TOTAL)
        return bill_check_total(bill, row.amount, bill->sum_before_credits, err);
    bill->sum_before_credits += row.amount;
    if (!add_credits(bill, &row.amount, err) || !bill_number(bill, BILL_RATE, &row.rate, err) ||
        !check_not_joined(bill, err) || !bill_moment(bill, BILL_START, &start, err) ||
        !bill_moment(bill, BILL_END, &end, err) ||
        !bill_moment(bill, BILL_EXPORTED, &exported, err))
        return false;

    /* An export without hours has been summed by someone's query, and so restates its days. */
    const bool is_export = bill->format == &export_format;
    const bool summed = is_export && (!start.time || (start.precision != EXACT_TIME &&
                                                      (!end.time || end.precision != EXACT_TIME)));
    if (start.time)
        row.usage = summed ? period_of_dates(start, end.time > start.time + DAY ? end : start)
                           : (struct period){start.time, end.time ? end.time : start.time + HOUR};
    row.exported = exported.time;
    if (!bill->part)
        bill->part =
            upload_part(bill->upload, is_export && !summed ? SOURCE_EXPORT : SOURCE_STATEMENT);
    return read_month(bill, &row, err) && bill_add(bill, &row, err);
}

const struct bill_format export_format = {export_headings, .read_row = read_row};
const struct bill_format focus_format = {focus_headings, .read_row = read_row};

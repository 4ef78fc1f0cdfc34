/* The Cost table and Reports downloads of Google Cloud's console: sums over days, with the
 * currency in a heading and totals at the foot. */
#include "import/bills/format.h"

#include "api/model/billing_day.h"
#include "base/fold.h"
#include "base/text.h"

#include <string.h>

static const struct heading cost_table_headings[BILL_COLUMNS] = {
    [BILL_AMOUNT] = {"Unrounded cost|Cost", .required = true},
    [BILL_PROJECT] = {"Project ID", .required = true},
    /* What tells it from a flattened export, whichever columns were chosen. */
    [BILL_HALLMARK] = {"Usage start date|Unrounded cost|Billing account name", .required = true},
    [BILL_START] = {.names = "Usage start date"},
    [BILL_END] = {.names = "Usage end date"},
    [BILL_ACCOUNT] = {.names = "Billing account ID"},
    [BILL_SERVICE] = {.names = "Service description"},
    [BILL_SKU] = {.names = "SKU description"},
};

static const struct heading reports_headings[BILL_COLUMNS] = {
    [BILL_AMOUNT] = {"Unrounded subtotal|Subtotal", .required = true},
    [BILL_PROJECT] = {"Project ID", .required = true},
    [BILL_START] = {.names = "Date|Month"},
    [BILL_SERVICE] = {.names = "Service description"},
    [BILL_SKU] = {.names = "SKU description"},
    [BILL_REGION] = {.names = "Region"},
};

static const char *const signs[][2] = {
    {"$", "USD"},   {"US$", "USD"}, {"€", "EUR"},   {"£", "GBP"},  {"¥", "JPY"},   {"R$", "BRL"},
    {"₹", "INR"},   {"₩", "KRW"},   {"₪", "ILS"},   {"A$", "AUD"}, {"CA$", "CAD"}, {"NZ$", "NZD"},
    {"HK$", "HKD"}, {"MX$", "MXN"}, {"NT$", "TWD"}, {"zł", "PLN"}, {"Kč", "CZK"},  {"Rp", "IDR"},
    {"₺", "TRY"},   {"฿", "THB"},   {"₫", "VND"},
};

static struct period period_at(const char *text)
{
    enum {
        DATE_BYTES = sizeof "2026-08-01" - 1
    };
    struct moment dates[2] = {0};
    for (size_t i = 0; i < COUNT(dates); i++) {
        AUTO_FREE char *date = xstrndup(text, DATE_BYTES);
        int day = 0;
        if (!day_parse(date, &day))
            return (struct period){0};
        dates[i] = (struct moment){day * DAY, WHOLE_DAY};
        text += DATE_BYTES + strspn(text + DATE_BYTES, " _-—–to");
    }
    return dates[0].time <= dates[1].time ? period_of_dates(dates[0], dates[1])
                                          : (struct period){0};
}

struct period period_named_in(const char *path, struct piece start)
{
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *text = xasprintf("%s\n%.*s", slash ? slash + 1 : path,
                                     (int)LESSER(start.length, 500), start.bytes);
    struct period period = {0};
    for (const char *at = text; !period.end && (at = strchr(at, '2')); at++)
        period = period_at(at);
    return period;
}

const char *bill_currency_of_sign(const char *sign)
{
    AUTO_FREE char *folded = fold(sign);
    for (size_t i = 0; i < COUNT(signs); i++) {
        AUTO_FREE char *known = fold(signs[i][0]);
        if (text_equal(folded, known))
            return signs[i][1];
    }
    return NULL;
}

static bool find_currency(struct bill *bill, struct error *err)
{
    const char *titled = records_title(bill->records, "Currency");
    AUTO_FREE char *heading = fold(records_heading(bill->records, BILL_AMOUNT));
    const char *note = strrchr(heading, '(');
    AUTO_FREE char *sign = note ? xstrndup(note + 1, strcspn(note + 1, ")")) : xstrdup("");
    string_set(&bill->currency, titled && *titled ? titled : bill->hints.currency);
    if (!bill->currency && strspn(sign, "abcdefghijklmnopqrstuvwxyz") == 3)
        bill->currency = xstrdup(sign);
    if (!bill->currency && text_equal(sign, "$"))
        bill_warn(bill, "$ is taken for US dollars. For others, add --currency AUD or the like.");
    if (!bill->currency)
        string_set(&bill->currency, bill_currency_of_sign(sign));
    if (bill->currency)
        return true;
    error_set(err, ERROR_FAILED, "it does not say which currency it is in");
    return advise(err, "Name one like --currency EUR.");
}

static bool begin(struct bill *bill, struct error *err)
{
    const struct period named = bill->named_period;
    const char *account = records_title(bill->records, "Billing account ID");
    if (account && !text_is_utf8(account)) {
        error_set(err, ERROR_FAILED, "the billing account '%s' is not UTF-8", account);
        return advise(err, "Save the file as CSV UTF-8.");
    }
    bill->account = account && *account ? xstrdup(account) : NULL;
    bill->part = upload_part(bill->upload, SOURCE_DOWNLOAD);
    bill->part->month = bill->hints.month;
    if (named.end &&
        (bill->hints.month == MONTH_OF_PART || bill->hints.month == billing_month(named.start))) {
        bill->part->period = named;
        if (billing_month(named.start) == billing_month(named.end - 1))
            bill->part->month = billing_month(named.start);
    }
    if (bill->part->month != MONTH_OF_PART || records_heading(bill->records, BILL_START))
        return find_currency(bill, err);
    if (named.end) {
        error_set(err, ERROR_FAILED, "it sums several months, and has no Date or Month column");
        return advise(err, "Download one month at a time, or group the report by date as well.");
    }
    error_set(err, ERROR_FAILED, "neither its name nor its columns say which month it is for");
    return advise(err, "Add --month YYYY-MM.");
}

static bool read_dates(struct bill *bill, struct bill_row *row, struct error *err)
{
    struct moment start;
    struct moment end;
    if (!bill_moment(bill, BILL_START, &start, err) || !bill_moment(bill, BILL_END, &end, err))
        return false;
    if (!start.time)
        return true;
    row->usage = period_of_dates(start, end.time ? end : start);
    /* Usage is billed in its own month or a later one, never an earlier. */
    const int month = billing_month(row->usage.start);
    if (bill->format == &reports_format)
        row->month = month;
    if (bill->hints.month == MONTH_OF_PART && (!bill->part->period.end || row->month == month))
        bill->part->month = GREATER(bill->part->month, month);
    return true;
}

static bool read_row(struct bill *bill, struct error *err)
{
    const char *label = NULL;
    const enum footer footer = bill_footer(bill, &label);
    for (size_t column = 0; footer && column < BILL_COLUMNS; column++)
        if (bill->cells[column] == label)
            bill->cells[column] = "";
    if (!footer && records_row_is_short(bill->records))
        return fail(err, ERROR_FAILED, "the row stops before the header does");
    if (footer && !*bill->cells[BILL_AMOUNT])
        bill->cells[BILL_AMOUNT] = records_cell_at(bill->records, records_width(bill->records) - 1);

    struct bill_row row = bill_row_of_cells(bill);
    if (!bill_number(bill, BILL_AMOUNT, &row.amount, err))
        return false;
    if (footer == FOOTER_TOTAL)
        return bill_check_total(bill, row.amount, bill->sum, err);
    if (footer && !*row.service)
        row.service = label;
    if (*row.project == '[') /* [Charges not specific to a project] */
        row.project = "";
    if (!bill->account && *row.account)
        bill->account = xstrdup(row.account);
    if (!*row.account && bill->account)
        row.account = bill->account;
    /* A Reports footer of no tax would only make an empty row. */
    if (footer && row.amount == 0)
        return true;
    if (!read_dates(bill, &row, err))
        return false;
    if (bill->format == &reports_format && row.month == MONTH_OF_PART)
        row.month = bill->part->month;
    return bill_add(bill, &row, err);
}

/* Rows that add up to the amount due are the whole invoice, and not some filter's part of it. */
static bool end(struct bill *bill, struct error *err)
{
    if (bill->rows && bill->part->month == MONTH_OF_PART) {
        error_set(err, ERROR_FAILED, "no row says which month it is for");
        return advise(err, "Add --month YYYY-MM.");
    }
    const char *due_text = records_title(bill->records, "Total amount due");
    AUTO_ERROR struct error unreadable = {0};
    decimal due = 0;
    if (!due_text || !notation_number(&bill->hints.notation, due_text, &due, &unreadable))
        return true;
    if (bill_sum_agrees(bill, due, bill->sum))
        bill->part->kind = SOURCE_INVOICE;
    else
        bill_warn(bill, "its rows do not add up to the invoice's amount due. A filter may have "
                        "left out charges or credits.");
    return true;
}

const struct bill_format cost_table_format = {cost_table_headings, read_row, begin, end,
                                              .has_short_footers = true};
const struct bill_format reports_format = {reports_headings, read_row, begin, end,
                                           .has_short_footers = true};

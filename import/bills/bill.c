#include "api/model/billing_day.h"
#include "base/date.h"
#include "base/tabular/cells.h"
#include "base/text.h"
#include "import/bills/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    SURVEY_BYTES = 1 << 18,
    BQ_DEFAULT_ROWS = 100,
};

/* The most specific formats come first, since every format has a cost column. An export with a
 * currency column is sure to be one, whatever else its query has named like a Cost table's columns.
 */
static const struct bill_format *const formats[] = {&focus_format, &reports_format, &export_format,
                                                    &cost_table_format, &export_format};

enum {
    SURE_EXPORT = 2
};

/* Looks ahead for a value that shows how the file writes numbers and dates. */
static bool survey(struct bill *bill, struct error *err)
{
    struct piece text;
    if (!input_peek(bill->input, SURVEY_BYTES, &text, err))
        return false;
    AUTO_ERROR struct error found_again_later = {0};
    const bool is_part = text.length >= SURVEY_BYTES; /* and so may end in half a value */
    struct notation seen = {0};
    struct cells row;
    cells_init(&row, records_separator(bill->records));
    for (bool more = true; more;) {
        more = text.length > 0;
        if ((!more && is_part) || !cells_feed(&row, &text, &found_again_later))
            break;
        for (size_t i = 0; row.complete && i < row.filled; i++) {
            notation_learn_number(&seen, cells_at(&row, i));
            notation_learn_date(&seen, cells_at(&row, i));
        }
    }
    cells_free(&row);

    struct notation *notation = &bill->hints.notation;
    if (!notation->marks && records_separator(bill->records) == ',' && !(seen.marks & MARK_COMMA))
        notation->marks = MARK_POINT;
    if (!notation->marks)
        notation->marks = seen.marks;
    if (!notation->orders)
        notation->orders = seen.orders;
    return true;
}

static bool recognise(struct bill *bill, struct error *err)
{
    struct piece start;
    if (!input_peek(bill->input, SURVEY_BYTES, &start, err))
        return false;
    if (objects_start(start)) {
        bill->objects.input = bill->input;
        bill->hints.notation.marks = MARK_POINT;
        bill->format = &export_format;
        return true;
    }
    for (size_t i = 0; i < COUNT(formats); i++)
        bill->layouts[i] = (struct layout){formats[i]->headings, BILL_COLUMNS};
    memcpy(bill->sure_export, export_format.headings, sizeof bill->sure_export);
    bill->sure_export[BILL_CURRENCY].required = true;
    bill->layouts[SURE_EXPORT].headings = bill->sure_export;
    bill->named_period = period_named_in(input_name(bill->input), start);
    if (!(bill->records = records_open(bill->input, bill->layouts, COUNT(formats), err)))
        return advise(err,
                      "%s%sThese can be imported: the BigQuery billing export, a FOCUS file, "
                      "and a Cost table or Reports download with a Project ID column.",
                      err->next ? err->next : "", err->next ? "\n" : "");
    bill->format = formats[records_layout(bill->records)];
    if (!survey(bill, err))
        return false;
    if (!bill->format->begin || bill->format->begin(bill, err))
        return true;
    error_prefix(err, "%s", input_name(bill->input));
    return false;
}

struct bill *bill_open(const char *path, const struct bill_hints *hints, struct upload *upload,
                       struct strlist *warnings, struct error *err)
{
    struct bill *bill = xcalloc(1, sizeof *bill);
    *bill = (struct bill){.hints = *hints, .upload = upload, .warnings = warnings};
    if ((bill->input = input_open(path, err)) && recognise(bill, err))
        return bill;
    bill_close(bill);
    return NULL;
}

void bill_close(struct bill *bill)
{
    if (!bill)
        return;
    records_close(bill->records);
    input_close(bill->input);
    json_decref(bill->object);
    json_decref(bill->columns_by_key);
    free(bill->last_credited);
    free(bill->currency);
    free(bill->account);
    free(bill);
}

static bool read_record(struct bill *bill, struct error *err)
{
    if (records_row_is_short(bill->records) && !bill->format->has_short_footers) {
        error_set(err, ERROR_FAILED, "the row stops before the header does");
        return advise(err, "The file may be cut short. Export it again.");
    }
    for (size_t column = 0; column < BILL_COLUMNS; column++) {
        const char *cell = records_cell(bill->records, column);
        bill->cells[column] = (*cell | ' ') == 'n' && strcasecmp(cell, "null") == 0 ? "" : cell;
    }
    return true;
}

static bool conclude(struct bill *bill, struct error *err)
{
    if (bill->rows == 0)
        bill_warn(bill, "it holds no charges.");
    if (bill->rows == BQ_DEFAULT_ROWS && !bill->format->end)
        bill_warn(bill, "it has exactly 100 rows, which is where bq query stops unless it is given "
                        "--max_rows. Rows may be missing.");
    if (!bill->format->end || bill->format->end(bill, err))
        return true;
    error_prefix(err, "%s", input_name(bill->input));
    return false;
}

enum next_record bill_next(struct bill *bill, struct error *err)
{
    json_release(&bill->object);
    const enum next_record next = bill->records ? records_next(bill->records, err)
                                                : objects_next(&bill->objects, &bill->object, err);
    if (next != RECORD_READ)
        return next == RECORD_END && conclude(bill, err) ? RECORD_END : RECORD_FAILED;
    if (bill->object)
        bill_read_object(bill);
    if ((bill->object || read_record(bill, err)) && bill->format->read_row(bill, err))
        return RECORD_READ;
    if (bill->records)
        records_blame(bill->records, err);
    else
        objects_blame(&bill->objects, err);
    return RECORD_FAILED;
}

const struct input *bill_input(const struct bill *bill)
{
    return bill->input;
}

struct period bill_shared_period(const struct bill *bill)
{
    return bill->part && bill->part->kind <= SOURCE_STATEMENT ? bill->usage : (struct period){0};
}

void bill_warn(struct bill *bill, const char *text)
{
    AUTO_FREE char *warning = xasprintf("%s: %s", input_name(bill->input), text);
    if (!strlist_has(bill->warnings, warning))
        strlist_add(bill->warnings, warning);
}

static bool blame_column(const struct bill *bill, enum bill_column column, struct error *err)
{
    const char *names = bill->records ? records_heading(bill->records, column)
                                      : bill->format->headings[column].names;
    error_prefix(err, "%.*s", (int)strcspn(names, "|"), names);
    return false;
}

bool bill_number(struct bill *bill, enum bill_column column, decimal *value, struct error *err)
{
    *value = 0;
    return !*bill->cells[column] ||
           notation_number(&bill->hints.notation, bill->cells[column], value, err) ||
           blame_column(bill, column, err);
}

bool bill_moment(struct bill *bill, enum bill_column column, struct moment *moment,
                 struct error *err)
{
    *moment = (struct moment){0};
    if (!*bill->cells[column])
        return true;
    if (!notation_moment(&bill->hints.notation, bill->cells[column], moment, err))
        return blame_column(bill, column, err);
    if (moment->time >= EARLIEST_USAGE)
        return true;
    error_set(err, ERROR_FAILED, "\"%s\" is too long ago", bill->cells[column]);
    return blame_column(bill, column, err);
}

struct period period_of_dates(struct moment first, struct moment last)
{
    const int last_day = (int)(last.time / DAY);
    const int after =
        last.precision == WHOLE_MONTH ? month_first_day(month_of_day(last_day) + 1) : last_day + 1;
    return (struct period){billing_day_start((int)(first.time / DAY)), billing_day_start(after)};
}

struct bill_row bill_row_of_cells(const struct bill *bill)
{
    const char *const *cells = bill->cells;
    const char *currency = bill->currency ? bill->currency : bill->hints.currency;
    return (struct bill_row){
        .account = cells[BILL_ACCOUNT],
        .project = cells[BILL_PROJECT],
        .service = cells[BILL_SERVICE],
        .sku = cells[BILL_SKU],
        .location = cells[*cells[BILL_REGION] ? BILL_REGION : BILL_LOCATION],
        .currency = *cells[BILL_CURRENCY] || !currency ? cells[BILL_CURRENCY] : currency,
        .month = MONTH_OF_PART,
    };
}

bool bill_add(struct bill *bill, const struct bill_row *given, struct error *err)
{
    struct bill_row row = *given;
    char currency[4] = "";
    for (size_t i = 0; i < 3 && strlen(row.currency) == 3; i++)
        currency[i] = (char)toupper((unsigned char)row.currency[i]);
    if (!currency_is_valid(currency)) {
        error_set(err, ERROR_FAILED,
                  *row.currency ? "\"%.20s\" is not a currency" : "%sno currency is given",
                  row.currency);
        return advise(err, "Keep the currency column, or name one like --currency EUR.");
    }
    row.currency = currency;
    const char *const texts[] = {row.account, row.project, row.service, row.sku, row.location};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (strlen(texts[i]) > BILL_TEXT_MAX_BYTES)
            return fail(err, ERROR_FAILED, "\"%.40s…\" is longer than %d bytes", texts[i],
                        BILL_TEXT_MAX_BYTES);
    if (!*bill->cells[BILL_AMOUNT])
        return fail(err, ERROR_FAILED, "the row has no cost");
    if (decimal_abs(row.amount) >= LARGEST_CHARGE)
        return fail(err, ERROR_FAILED, "%s is too much for one row", bill->cells[BILL_AMOUNT]);
    if (row.usage.end < row.usage.start)
        return fail(err, ERROR_FAILED, "the usage ends before it starts");

    const int month = row.month == MONTH_OF_PART ? bill->part->month : row.month;
    if (month != MONTH_OF_PART && (billing_month_start(month) < EARLIEST_USAGE ||
                                   !date_is_valid(date_of_day(month_first_day(month)))))
        return fail(err, ERROR_FAILED, "there can be no bill for %s", month_text(month).text);

    upload_add(bill->upload, bill->part, &row);
    if (row.usage.end && (!bill->usage.end || row.usage.start < bill->usage.start))
        bill->usage.start = row.usage.start;
    bill->usage.end = GREATER(bill->usage.end, row.usage.end);
    bill->sum += row.amount;
    bill->rows++;
    if (upload_span_count(bill->upload) <= BILL_MOST_SPANS)
        return true;
    error_set(err, ERROR_FAILED,
              "the import has more than %d combinations of account, month and currency",
              BILL_MOST_SPANS);
    return advise(err, "Import fewer months or accounts at a time.");
}

/* The rows at the foot of a table that sum it up. */

/* Each row was rounded on its own, to the places that the column has. */
bool bill_sum_agrees(const struct bill *bill, decimal total, decimal sum)
{
    AUTO_FREE char *key = records_name_key(records_heading(bill->records, BILL_AMOUNT));
    const decimal last_place =
        text_starts_with(key, "unrounded") || !bill->format->has_short_footers
            ? DECIMAL_ONE / 1000000
            : DECIMAL_CENT;
    return decimal_abs(total - sum) <= DECIMAL_CENT / 2 + bill->rows * last_place / 2;
}

bool bill_check_total(const struct bill *bill, decimal total, decimal sum, struct error *err)
{
    if (bill_sum_agrees(bill, total, sum))
        return true;
    error_set(err, ERROR_FAILED, "the total is %s, but the rows above add up to %s",
              decimal_exact(total).text, decimal_exact(sum).text);
    return advise(err, "Rows were removed or changed. Download the file again, or take out the "
                       "total to import the rows as they are.");
}

/* A footer names no project, and has its label in whichever column comes before the amounts. */
enum footer bill_footer(const struct bill *bill, const char **label)
{
    static const struct {
        const char *key;
        enum footer footer;
    } labels[] = {{"total", FOOTER_TOTAL},         {"subtotal", FOOTER_TOTAL},
                  {"filteredtotal", FOOTER_TOTAL}, {"grandtotal", FOOTER_TOTAL},
                  {"tax", FOOTER_CHARGE},          {"roundingerror", FOOTER_CHARGE}};
    for (size_t at = 0; at < records_width(bill->records); at++) {
        *label = records_cell_at(bill->records, at);
        if (!**label || (*bill->cells[BILL_PROJECT] && *label != bill->cells[BILL_PROJECT]))
            continue;
        AUTO_FREE char *key = records_name_key(*label);
        for (size_t i = 0; i < COUNT(labels); i++)
            if (text_equal(key, labels[i].key))
                return labels[i].footer;
    }
    return NO_FOOTER;
}

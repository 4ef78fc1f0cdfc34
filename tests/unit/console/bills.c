/* Each billing format, read as far as what would be sent. The fixtures follow Google's and the
 * FinOps Foundation's documentation. */
#include "base/file.h"
#include "base/json.h"
#include "import/bills/bill.h"
#include "tests/support/test.h"

#include <string.h>

#define REPORTS                                                                                    \
    "Project name,Project ID,Cost (€),Unrounded subtotal (€),Subtotal (€),Percent change\n"
#define COST_TABLE                                                                                 \
    "Invoice number,123,\nCurrency,AUD,\nBilling account ID,A1,\nTotal amount "                    \
    "due,\"$1,000.00\",\n"                                                                         \
    "Project ID,Credit type,Cost type,Usage start date,Usage end date,Unrounded Cost ($),Cost "    \
    "($)\n"                                                                                        \
    "p,,Usage,2026-07-31,2026-07-31,\"1,100.003441\",\"1,100.00\"\n"                               \
    "p,PROMOTION,Usage,2026-08-01,2026-08-31,-100,-100.00\n,,Rounding error,,,-0.003441,-0.00\n"

static void describe_piece(struct buf *seen, const json_t *piece)
{
    size_t i = 0;
    const json_t *bundle = NULL;
    json_array_foreach (json_object_get(piece, "bundles"), i, bundle) {
        decimal sum = 0;
        struct charge charge;
        for (const char *text = json_text(bundle, "charges"); *text && charge_take(&text, &charge);)
            sum += charge.amount;
        buf_printf(seen, "%s %s=%s %s; ", json_text(bundle, "month"), json_text(bundle, "project"),
                   decimal_exact(sum).text, json_text(bundle, "currency"));
    }
}

/* "month project=sum currency; " for each, then the kind and any warnings; or the error. */
static char *read_named(const char *name, const char *text)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist warnings = {0};
    AUTO_FREE char *path = path_join(test_folder(), name);
    assert_done(file_write(path, text, FILE_PRIVATE, &err), &err);
    struct upload *upload = upload_new();
    struct bill *bill =
        bill_open(path, &(struct bill_hints){.month = MONTH_OF_PART}, upload, &warnings, &err);
    while (bill && bill_next(bill, &err) == RECORD_READ)
        continue;
    struct buf seen = {0};
    if (err.code) {
        buf_add(&seen, err.cause + strlen(path));
    } else {
        AUTO_JSON json_t *piece = upload_take_piece(upload);
        AUTO_JSON json_t *summary = upload_summary(upload);
        describe_piece(&seen, piece);
        buf_add(&seen, json_text(json_array_get(json_object_get(summary, "spans"), 0), "kind"));
        for (size_t i = 0; i < warnings.count; i++)
            buf_add(&seen, warnings.items[i] + strlen(path));
    }
    bill_close(bill);
    upload_free(upload);
    return buf_take(&seen);
}

#define READ(text) read_named("bill", text)

static void a_row_with_two_credits_counts_its_cost_once_in_every_container(UNUSED void **state)
{
    const char *expected = "2026-08 p=1234567.123456789012 USD; export";
    assert_made(
        READ("{\"project\":{\"id\":\"p\"},\"invoice\":{\"month\":\"202608\"},\"new\":[1],"
             "\"currency\":\"USD\",\"usage_start_time\":\"2026-08-01 10:00:00 UTC\","
             "\"cost\":1234570.123456789012,\"credits\":[{\"amount\":-1},{\"amount\":-2E0}]}\n"),
        expected);
    assert_made(
        READ("[\n {\"project_id\":\"p\",\"invoice_month\":\"202608\",\"currency\":\"USD\",\n"
             "\"usage_start_time\":\"1.7855784E9\",\"cost\":\"1234570.123456789012\",\n"
             "\"credits\":[{\"amount\":\"-1.0\",\"name\":\"a \\\"}\"},{\"amount\":\"-2\"}]}\n]"),
        expected);
    assert_made(
        READ("cost,project.id,invoice.month,currency,usage_start_time,credits\n"
             "1234570.123456789012,p,202608,USD,2026-08-01 10:00:00+00:00,\"[{'name': "
             "\"\"it's 'amount': 9\"\", 'amount': -1.0, 'id': None}, {'amount': -2e0}]\"\n"),
        expected);
    assert_made(READ("Export\n\nCOST;Project_ID;invoice_month;currency;usage_start_time;credits\n"
                     "1.234.570,123456789012;p;202608;usd;01.08.2026 10:00;-3,00\n"),
                expected);
}

static void a_join_that_repeats_the_cost_is_refused(UNUSED void **state)
{
    assert_made(READ("cost,project_id,invoice_month,currency,credits.name,credits.amount\n"
                     "10,p,202608,USD,Promotion,-1\n10,p,202608,USD,Discount,-2\n"),
                ", line 3: the row above is repeated for another credit, cost and all");
}

static void
an_export_that_went_through_a_spreadsheet_keeps_its_month_and_credits(UNUSED void **state)
{
#define SAVED                                                                                      \
    "billing_account_name,project_id,invoice_month,currency,usage_start_date,cost,credits\nAcme,"  \
    "p,\"202,608\",USD,2026-07-31,10,-1\nAcme,p,202608.0,USD,2026-08-01,5,\n"
    assert_made(READ(SAVED "Total,,405216,,,15,-1\n"), "2026-08 p=14.00 USD; statement");
    assert_made(READ(SAVED "Total,,,,,16,\n"),
                ", line 4: the total is 16.00, but the rows above add up to 15.00");
}

static void focus_counts_the_billed_cost_in_its_billing_period(UNUSED void **state)
{
    assert_made(READ("EffectiveCost,BilledCost,BillingCurrency,BillingPeriodStart,"
                     "ChargePeriodStart,SubAccountId\n"
                     "9,35.2E-7,EUR,2026-08-01T00:00:00Z,2026-07-30T22:00:00Z,p\n"
                     "9,0.00000000001,EUR,2026-08-01 07:00:00,2026-08-02 22:00:00,NULL\n"),
                "2026-08 =0.00000000001 EUR; 2026-08 p=0.00000352 EUR; statement");
}

static void a_cost_table_is_checked_against_its_total(UNUSED void **state)
{
    assert_made(READ(COST_TABLE ",,Total,,,1000.000000,1000.00\n"),
                "2026-08 =-0.003441 AUD; 2026-08 p=1000.003441 AUD; invoice");
    assert_made(READ(COST_TABLE ",,Total,,,1000.020000,1000.02\n"),
                ", line 9: the total is 1000.02, but the rows above add up to 1000.00");
    AUTO_FREE char *filtered = READ(COST_TABLE "q,,Usage,2026-08-01,2026-08-02,5,5\n");
    assert_contains(filtered, "download: its rows do not add up to the invoice's amount due");
}

static void a_report_takes_its_month_from_its_name_or_title(UNUSED void **state)
{
#define ROWS                                                                                       \
    "P,p,9,8.123456,8.12,New\n[Charges not specific to a "                                         \
    "project],,1,1,1,0%\n,,Subtotal,9.123456,9.12\n,,Tax,2,2\n,,Filtered total,11.123456,11.12\n"
    const char *expected = "2026-08 =3.00 EUR; 2026-08 p=8.123456 EUR; download";
    assert_made(read_named("Acme_Reports, 2026-08-01 — 2026-08-31.csv", REPORTS ROWS), expected);
    assert_made(READ("2026-08-01 – 2026-08-31\n" REPORTS ROWS), expected);
    assert_made(READ(REPORTS ROWS), ": neither its name nor its columns say which month it is for");
    assert_made(READ("Date,Project ID,Subtotal （£）\n08/09/2026,p,1\n31/08/2026,p,2\n"),
                "2026-08 p=2.00 GBP; 2026-09 p=1.00 GBP; download");
}

static void what_is_doubtful_is_refused_with_its_line(UNUSED void **state)
{
#define FLAT "cost;project_id;currency;usage_start_time;invoice_month\n"
    assert_made(READ(FLAT "1,234;p;USD;2026-08-01 10:00;202608\n"),
                ", line 2: cost: \"1,234\" could be 1234.00 or 1.234");
    assert_made(READ(FLAT "1,234;p;USD;2026-08-01 10:00;202608\n0,5;p;USD;2026-08-01 10:00;202608"),
                "2026-08 p=1.734 USD; export");
    assert_made(
        READ(FLAT "1;p;USD;03/04/2026 10:00;202604\n"),
        ", line 2: usage_start_time: \"03/04/2026 10:00\" could be 2026-04-03 or 2026-03-04");
    assert_made(READ(FLAT "1;p;USD;2026-08"), ", line 2: the row stops before the header does");
    assert_made(READ(FLAT ";p;USD;2026-08-01 10:00;202608\n"), ", line 2: the row has no cost");
    assert_made(READ("[\n{\"cost\":1,\"currency\":\"USD\",\"invoice_month\":202608},\n"),
                ", line 2: the JSON that is open here never closes");
    assert_made(READ("Service description,Unrounded subtotal ($)\nx,1\n"),
                ", line 1: the header has no column 'Project ID'");
}

static void what_the_portal_would_refuse_is_never_sent(UNUSED void **state)
{
    assert_made(READ(FLAT "1;p;USD;;199912\n"), ", line 2: there can be no bill for 1999-12");
    assert_made(READ(FLAT "1;p;USD;;2099-12-31 23:00\n"),
                ", line 2: there can be no bill for 2100-01");
    struct charge twins[] = {{LARGEST_CHARGE - 1, .rows = 1}, {1, .rows = 1}};
    assert_int_equal(charges_merge(twins, COUNT(twins)), 2);
}

static void exactly_100_rows_draw_a_warning(UNUSED void **state)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, FLAT);
    for (int i = 0; i < 100; i++)
        buf_add(&text, "1;p;USD;2026-08-01 10:00;202608\n");
    AUTO_FREE char *seen = READ(text.data);
    assert_contains(seen, "2026-08 p=100.00 USD; export: it has exactly 100 rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_with_two_credits_counts_its_cost_once_in_every_container),
        cmocka_unit_test(a_join_that_repeats_the_cost_is_refused),
        cmocka_unit_test(an_export_that_went_through_a_spreadsheet_keeps_its_month_and_credits),
        cmocka_unit_test(focus_counts_the_billed_cost_in_its_billing_period),
        cmocka_unit_test(a_cost_table_is_checked_against_its_total),
        cmocka_unit_test(a_report_takes_its_month_from_its_name_or_title),
        cmocka_unit_test(what_is_doubtful_is_refused_with_its_line),
        cmocka_unit_test(what_the_portal_would_refuse_is_never_sent),
        cmocka_unit_test(exactly_100_rows_draw_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

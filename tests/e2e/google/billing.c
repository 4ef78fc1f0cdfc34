/* The pull of the billing export. */
#include "api/model/billing_day.h"
#include "base/date.h"
#include "base/text.h"
#include "tests/support/cloud.h"
#include "tests/support/files.h"

#include <string.h>

#define BILLING BY_KEY "google_billing_table = example-bills.export.v1\ngoogle_billing_every = 1s\n"

/* In last month, which is wholly past whenever the test runs. */
static int month(void)
{
    return billing_month(clock_now()) - 1;
}

static const char *charge(struct cloud *cloud, int used_on, int exported_on, const char *amounts)
{
    const int64_t start = billing_month_start(month());
    const struct date date = date_of_day(month_first_day(month()));
    return site_text(
        cloud->site,
        "{'billing_account_id':'A','project':{'id':'" PROJECT "'},'currency':'EUR',"
        "'service':{'description':'Claude Opus 5'},'sku':{'description':'Input Tokens'},"
        "'currency_conversion_rate':0.9,'invoice':{'month':'%d%02d'},"
        "'usage_start_time':'%s','usage_end_time':'%s','export_time':'%s',%s}",
        date.year, date.month, clock_rfc3339(start + used_on * DAY).text,
        clock_rfc3339(start + used_on * DAY + HOUR).text,
        clock_rfc3339(start + exported_on * DAY + 30 * SECOND).text, amounts);
}

static const char *billed(struct cloud *cloud)
{
    const json_t *rows = json_object_get(
        call_get(cloud->site->admin, "/v1/spend?month=%s", month_text(month()).text), "rows");
    return rows_column(cloud->site, rows, "billed");
}

static void await_another_pull(struct cloud *cloud)
{
    const int before = cloud_requests(cloud, "POST /bigquery");
    WAIT_UNTIL(cloud_requests(cloud, "POST /bigquery") >= before + 2);
}

static void late_rows_and_corrections_are_picked_up_and_nothing_counts_twice(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    const char *plain = charge(cloud, 1, 2, "'cost':10");
    const char *credited =
        charge(cloud, 9, 10, "'cost':5.28E-4,'credits':[{'amount':-1e-4},{'amount':-2e-4}]");
    ORDER(cloud, "{'charges':[%s,%s,%s]}", plain, plain, credited);
    WAIT_UNTIL(text_equal(billed(cloud), "20.000228"));
    await_another_pull(cloud);
    assert_int_equal(json_array_size(ADMIN_JSON(site->admin, "spend", "imports")), 1);

    /* Old usage exported now; a row for a minute that was taken; and one for a minute before it. */
    ORDER(cloud, "{'charges':[%s,%s,%s],'faults':[{'match':'/queries/','status':503,'times':1}]}",
          charge(cloud, 1, 12, "'cost':-10"), credited, charge(cloud, 7, 8, "'cost':3"));
    WAIT_UNTIL(text_equal(billed(cloud), "13.000456"));
    site_kill(site);
    site_start(site);
    await_another_pull(cloud);
    assert_string_equal(billed(cloud), "13.000456");

    const char *file = with_quotes(site, site_text(site, "%s\n%s\n", plain, plain));
    ADMIN(site->admin, "spend", "import", file_with(site, "same.jsonl", file));
    assert_string_equal(billed(cloud), "13.000456");
}

static void the_cap_stops_a_pull_and_the_overview_says_so(void **state)
{
    struct cloud *cloud = *state;
    const char *row = charge(cloud, 1, 2, "'cost':1");
    WAIT_UNTIL(*cloud_source_field(cloud, "billing", "last_success"));
    ORDER(cloud, "{'charges':[%s,%s]}", row, row);
    WAIT_UNTIL(*cloud_source_field(cloud, "billing", "error"));
    const char *overview = ADMIN(cloud->site->admin, "overview");
    assert_contains(overview, "✗ last success");
    assert_lacks(overview, "Nothing needs attention");
    assert_contains(overview,
                    "exceeded limit for bytes billed: 1000000. Raise google_billing_max_mb");
    assert_string_equal(billed(cloud), "");

    cloud_configure(cloud, BILLING);
    WAIT_UNTIL(text_equal(billed(cloud), "2.00"));
    WAIT_UNTIL(!*cloud_source_field(cloud, "billing", "error"));
}

static void a_result_that_is_cut_short_imports_nothing(void **state)
{
    struct cloud *cloud = *state;
    ORDER(cloud, "{'losesRow':true,'charges':[%s,%s]}", charge(cloud, 1, 2, "'cost':1"),
          charge(cloud, 2, 2, "'cost':2"));
    WAIT_UNTIL(strstr(cloud_source_field(cloud, "billing", "error"), "1 rows, which is not all"));
    assert_string_equal(billed(cloud), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOUD_TEST(late_rows_and_corrections_are_picked_up_and_nothing_counts_twice, BILLING),
        CLOUD_TEST(the_cap_stops_a_pull_and_the_overview_says_so,
                   BILLING "google_billing_max_mb = 1\n"),
        CLOUD_TEST(a_result_that_is_cut_short_imports_nothing, BILLING),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

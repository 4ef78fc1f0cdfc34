/* Estimates beside the bill, budgets, unusual days and residency. */
#include "api/model/billing_day.h"
#include "base/text.h"
#include "portal/portal.h"
#include "portal/spend/budget_store.h"
#include "portal/spend/report.h"
#include "portal/spend/review.h"
#include "tests/support/spend/bills.h"
#include "tests/support/spend/telemetry.h"

#define MARIA "maria@example.com"

/* Noon on that day of last month, which is over however long a test takes. */
static int64_t last_month(int day)
{
    return billing_day_start(month_first_day(billing_month(clock_now()) - 1) + day - 1) + 12 * HOUR;
}

static const char *of_last_month(struct site *site, const char *by, const char *field)
{
    return spend_column(
        site->admin,
        site_text(site, "month=%s&by=%s", month_text(billing_month(last_month(1))).text, by),
        field);
}

static void import_row(struct site *site, int64_t time, const char *location, const char *cost)
{
    bill_import(site,
                site_text(site, EXPORT_HEADER "%s", bill_row_at(site, "m", time, location, cost)));
}

static int64_t events(struct site *site, const char *type)
{
    return call_count(site->admin, "events", site_text(site, "type:=%s", type));
}

static struct caller *seed_maria(struct site *site)
{
    seed_spender(site, MARIA, "Research", "m");
    return seed_vm(site, MARIA);
}

static void an_estimate_stands_beside_the_bill_and_counts_only_beyond_it(void **state)
{
    struct site *site = *state;
    struct caller *vm = seed_maria(site);
    report_usage(vm, 1, last_month(5) + 59 * MINUTE, "claude-opus-5", "3");
    report_usage(vm, 2, last_month(5) + HOUR, "claude-opus-5", "0.5");
    report_usage(vm, 2, last_month(5) + HOUR, "claude-opus-5", "0.5");
    report_usage(vm, 3, last_month(6), "claude-new-9", NULL);
    assert_string_equal(of_last_month(site, "user", "so_far"), MARIA "=3.50");

    import_row(site, last_month(5), "eu", "22");
    assert_string_equal(of_last_month(site, "user", "billed"), MARIA "=22.00");
    assert_string_equal(of_last_month(site, "user", "estimated"), MARIA "=3.50");
    assert_string_equal(of_last_month(site, "model", "so_far"), "Claude Opus 5=22.50");
    assert_string_equal(of_last_month(site, "kind", "tokens"), "input=300 output=60");
    assert_contains(ADMIN(site->admin, "spend", "report", "--by", "model", "--month",
                          month_text(billing_month(last_month(1))).text),
                    "no price for Claude New 9");
}

static void estimates_take_the_bills_rate_or_the_settings_or_stay_apart(void **state)
{
    struct site *site = *state;
    report_usage(seed_maria(site), 1, last_month(20), "claude-opus-5", "10");
    assert_string_equal(of_last_month(site, "user", "so_far"), MARIA "=9.00");

#define IN_FRANCS                                                                                  \
    "project_id,currency,usage_start_time,cost,currency_conversion_rate\nm,CHF,%s,1,%s\n"
    bill_import(site, site_text(site, IN_FRANCS, clock_rfc3339(last_month(2)).text, ""));
    assert_string_equal(of_last_month(site, "user", "currency"), MARIA "=CHF " MARIA "=USD");
    bill_import(site, site_text(site, IN_FRANCS, clock_rfc3339(last_month(2)).text, "0.8"));
    assert_string_equal(of_last_month(site, "user", "so_far"), MARIA "=9.00");
    assert_string_equal(of_last_month(site, "user", "currency"), MARIA "=CHF");
    ADMIN(site->admin, "spend", "budget", "100", "--user", MARIA, "--currency", "USD");
    assert_string_equal(spend_column(site->admin, "by=user", "budget"), MARIA "=80.00");
}

static void a_call_in_a_real_sandbox_shows_once_under_its_owner(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *batch = telemetry_batch(site, "claude-sonnet-5", last_month(9), 0, 2, 583);
    telemetry_post(&laptop, batch);
    telemetry_post(&laptop, batch);
    telemetry_post(&laptop, telemetry_batch(site, "claude-sonnet-5", last_month(9), 2, 1, 1000000));
    WAIT_UNTIL(text_equal(of_last_month(site, "user", "estimated"), VM_OWNER "=1.001166"));
}

static void each_mark_is_one_event_and_security_reads_no_amount(void **state)
{
    struct site *site = *state;
    struct caller *vm = seed_maria(site);
    struct caller *manager = seed_staff(site, "boss@example.com", "manager", "research");
    ADMIN(manager, "spend", "budget", "777.77", "--user", MARIA);
    report_usage(vm, 1, clock_now(), "claude-opus-5", "622.22");
    WAIT_UNTIL(events(site, "budget.warning") == 1);
    assert_int_equal(events(site, "budget.spent"), 0);
    report_usage(vm, 2, clock_now(), "claude-opus-5", "155.55");
    WAIT_UNTIL(events(site, "budget.spent") == 1);

    site_stop(site);
    site_start(site);
    ADMIN(manager, "spend", "budget", "888.88", "--team", "Research");
    assert_string_equal(
        rows_column(site, call_rows(site->admin, "events", "type:budget.warning,budget.spent"),
                    "target"),
        MARIA " " MARIA " Research");
    assert_contains(ADMIN(manager, "spend", "alerts"),
                    "is at 100% of budget: 777.77 of 777.77 USD");
    const char *log =
        ADMIN(seed_staff(site, "s@example.com", "security", NULL), "audit", "list", "-o", "json");
    for (const char *const *amount = WORDS("777.77", "622.2", "888.88"); *amount; amount++)
        assert_lacks(log, *amount);
}

static int64_t version_of(struct caller *vm)
{
    return json_number(call_post(vm, "/v1/agent/sync", json_pack("{ss}", "actual", "running")),
                       "version");
}

/* On the stopped site's store, at that time. The transaction is left open. */
static struct store *open_store_at(struct site *site, struct portal *portal, int64_t time)
{
    AUTO_ERROR struct error err = {0};
    site_stop(site);
    assert_done(portal_open(portal, site->portal_folder, &err), &err);
    struct store *store = store_open(portal->store_path, STORE_WRITE, &err);
    assert_done(store && store_begin(store, &err), &err);
    store_set_now(store, time);
    return store;
}

static void a_spent_budget_blocks_until_it_is_raised_or_the_month_turns(void **state)
{
    struct site *site = *state;
    struct caller *vm = seed_maria(site);
    import_row(site, clock_now(), "eu", "100");
    const int64_t before = version_of(vm);
    ADMIN(site->admin, "spend", "budget", "100", "--team", "research", "--block");
    assert_int_equal(events(site, "budget.blocked"), 1);
    ADMIN(site->admin, "spend", "budget", "500", "--team", "Research", "--block");
    assert_int_equal(events(site, "budget.unblocked"), 1);
    assert_int_equal(version_of(vm), before + 2);
    ADMIN(site->admin, "spend", "budget", "50", "--user", MARIA, "--block");

    AUTO_ERROR struct error err = {0};
    AUTO_PORTAL struct portal portal = {0};
    struct store *store =
        open_store_at(site, &portal, billing_month_start(billing_month(clock_now()) + 1));
    char *budget = NULL;
    assert_done(store_budget_block(store, MARIA, &budget, &err), &err);
    assert_made(budget, "their own budget");
    AUTO_JSON json_t *due = review_find(store, &portal.settings, false, &err);
    assert_done(due && review_record(store, due, &err) &&
                    store_budget_block(store, MARIA, &budget, &err),
                &err);
    assert_null(budget);
    store_close(store);
}

static void the_forecast_goes_on_at_the_last_weeks_pace(void **state)
{
    struct site *site = *state;
    AUTO_BUF struct buf bill = {0};
    buf_add(&bill, "Date,Project ID,Subtotal (USD)\n2026-05-31,m,200\n");
    for (int day = 1; day <= 10; day++)
        buf_printf(&bill, "2026-06-%02d,m,%d\n", day, day <= 3 ? 50 : 10);
    bill_import(site, bill.data);

    AUTO_ERROR struct error err = {0};
    AUTO_PORTAL struct portal portal = {0};
    AUTO_LEDGER struct ledger ledger = {0};
    const int day = day_of_date((struct date){2026, 6, 12});
    struct store *store = open_store_at(site, &portal, billing_day_start(day));
    assert_done(ledger_read(&ledger, store, &portal.settings,
                            &(struct spend_query){.month = month_of_day(day)}, &err),
                &err);
    const json_t *report =
        site_keep(site, report_compose(&ledger, store, &(struct report_request){0}, &err));
    store_close(store);
    assert_true(json_flag(report, "provisional"));
    assert_string_equal(rows_column(site, json_object_get(report, "totals"), "forecast"), "420.00");
    assert_string_equal(rows_column(site, json_object_get(report, "totals"), "change_percent"),
                        "110.00");
}

static void an_odd_day_and_a_model_used_abroad_are_each_flagged_once(void **state)
{
    struct site *site = *state;
    seed_spender(site, MARIA, "Research", "m");
    AUTO_BUF struct buf bill = {0};
    buf_add(&bill, EXPORT_HEADER);
    for (int day = 1; day <= 9; day++)
        buf_add(&bill, bill_row_at(site, "m", last_month(day),
                                   day == 2   ? "global"
                                   : day == 3 ? "europe-west2"
                                              : "europe-west1",
                                   day == 7   ? "59"
                                   : day == 8 ? "61"
                                              : "20"));
    bill_import(site, bill.data);
    bill_import(site, bill.data);
    WAIT_UNTIL(events(site, "spend.spike") == 1 && events(site, "residency.flagged") == 1);
    const json_t *alerts = ADMIN_JSON(site->admin, "spend", "alerts", "--month",
                                      month_text(billing_month(last_month(1))).text);
    assert_string_equal(rows_column(site, alerts, "amount"), "40.00 61.00");
    assert_string_equal(json_text(json_array_get(alerts, 0), "locations"), "europe-west2, global");

    AUTO_ERROR struct error err = {0};
    AUTO_PORTAL struct portal portal = {0};
    struct store *store = open_store_at(site, &portal, clock_now());
    for (const char *const *location = WORDS("eu", "us-east5", "us-east5"); *location; location++)
        assert_done(review_location(store, &portal.settings, MARIA, *location, clock_now(), &err),
                    &err);
    assert_done(store_commit(store, &err), &err);
    store_close(store);
    site_start(site);
    assert_int_equal(events(site, "residency.flagged"), 2);
}

static void a_budget_is_in_the_currency_that_was_typed_or_is_refused(void **state)
{
    struct site *site = *state;
    seed_spender(site, MARIA, "Research", "m");
    bill_import(site, site_text(site, IN_FRANCS, clock_rfc3339(clock_now()).text, "0.8"));
    assert_contains(ADMIN(site->admin, "spend", "budget", "$300", "--user", MARIA),
                    "240.00 CHF (converted from USD)");
    assert_contains(ADMIN(site->admin, "spend", "budget", "300 CHF", "--user", MARIA),
                    "300.00 CHF a month");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "spend", "budget", "£5", "--user", MARIA),
                    "a budget in GBP would never be reached");
    ADMIN_EXITS(EXIT_USAGE, site->admin, "spend", "budget", "€5", "--currency", "CHF", "--user",
                MARIA);
    ADMIN_EXITS(EXIT_USAGE, site->admin, "spend", "budget", "₦5", "--user", MARIA);
    assert_string_equal(spend_column(site->admin, "by=user", "budget"), MARIA "=300.00");
    assert_contains(ADMIN(site->admin, "spend", "budget", "none", "--user", MARIA), "no budget");
}

static void a_reports_columns_add_up_and_a_past_month_has_no_forecast(void **state)
{
    struct site *site = *state;
    struct caller *vm = seed_maria(site);
    const char *month = site_text(site, "%s", month_text(billing_month(last_month(1))).text);
    import_row(site, last_month(5), "eu", "22");
    const char *billed = ADMIN(site->admin, "spend", "report", "--month", month);
    for (const char *const *word = WORDS("ESTIMATE", "estimate", "FORECAST"); *word; word++)
        assert_lacks(billed, *word);

    report_usage(vm, 1, last_month(4), "claude-opus-5", "20");
    report_usage(vm, 2, last_month(6), "claude-opus-5", "3");
    const char *both = ADMIN(site->admin, "spend", "report", "--month", month);
    assert_contains(both, "BILLED  + ESTIMATE  SO FAR  LAST MONTH  ALL ESTIMATES");
    assert_contains(both, " 22.00        3.00   25.00        0.00          23.00");
    assert_contains(ADMIN(site->admin, "spend", "report"), "FORECAST");
}

static void a_report_takes_the_screens_words_and_does_not_call_a_slip_no_spend(void **state)
{
    struct site *site = *state;
    seed_spender(site, MARIA, "Research", "m");
    import_row(site, clock_now(), "eu", "5");
    assert_contains(ADMIN(site->admin, "spend", "report", "--by", "person"), MARIA);
    assert_contains(ADMIN(site->admin, "spend", "report", "--by", "tokens"), "input");
    assert_contains(ADMIN(site->admin, "spend", "report", "--team", "Reserch"), "Nothing matches");
    assert_contains(ADMIN(seed_staff(site, "boss@example.com", "manager", "legal"), "spend",
                          "report", "--team", "Research"),
                    "only their own teams");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_estimate_stands_beside_the_bill_and_counts_only_beyond_it),
        SITE_TEST_WITH(estimates_take_the_bills_rate_or_the_settings_or_stay_apart,
                       "usd_rate = EUR 0.9"),
        VM_TEST(a_call_in_a_real_sandbox_shows_once_under_its_owner),
        SITE_TEST(each_mark_is_one_event_and_security_reads_no_amount),
        SITE_TEST(a_spent_budget_blocks_until_it_is_raised_or_the_month_turns),
        SITE_TEST(the_forecast_goes_on_at_the_last_weeks_pace),
        SITE_TEST(an_odd_day_and_a_model_used_abroad_are_each_flagged_once),
        SITE_TEST(a_budget_is_in_the_currency_that_was_typed_or_is_refused),
        SITE_TEST(a_reports_columns_add_up_and_a_past_month_has_no_forecast),
        SITE_TEST(a_report_takes_the_screens_words_and_does_not_call_a_slip_no_spend),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

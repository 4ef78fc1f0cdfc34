/* What an import adds, what it replaces, and taking it back. */
#include "base/text.h"
#include "tests/support/spend/bills.h"

#include <sqlite3.h>

#define AUGUST "month=2026-08&by=project"
#define assert_billed(site, expected)                                                              \
    assert_string_equal(spend_column((site)->admin, AUGUST, "billed"), expected)

#define FIRST AUGUST_ROW("p", "01 12", "08-02 01", "1")
#define TWINS AUGUST_ROW("p", "05 12", "08-06 01", "10") AUGUST_ROW("p", "05 12", "08-06 01", "10")
#define LAST AUGUST_ROW("p", "20 12", "08-21 01", "100")
#define OTHER AUGUST_ROW("q", "05 12", "08-06 01", "0.000000000007")
#define REPORT(from, to) "2026-08-" from " — 2026-08-" to "\nProject ID,Subtotal (USD)\n"

static const char *change(const json_t *import, const char *field)
{
    return json_text(json_array_get(json_object_get(import, "changes"), 0), field);
}

static void undo(struct site *site, const json_t *import)
{
    ADMIN(site->admin, "spend", "undo", json_text(import, "id"), "--yes");
}

static void overlapping_exports_never_double_and_partial_ones_never_erase(void **state)
{
    struct site *site = *state;
    bill_import(site, EXPORT_HEADER FIRST TWINS OTHER);
    const json_t *overlap = bill_import(site, EXPORT_HEADER TWINS LAST);
    assert_string_equal(change(overlap, "added"), "120.00");
    assert_string_equal(change(overlap, "replaced"), "20.00");
    assert_billed(site, "p=121.00 q=0.000000000007");

    bill_import(site, EXPORT_HEADER FIRST LAST);
    const json_t *cut = bill_import(site, EXPORT_HEADER AUGUST_ROW("p", "05 12", "08-06 01", "10"));
    assert_string_equal(change(cut, "left_out"), "10.00");
    assert_billed(site, "p=121.00 q=0.000000000007");

    /* The same rows from a query that left out the account, the SKU and the time of export. */
    bill_import(site, "project_id,currency,invoice_month,usage_start_time,cost\np,USD,202608,2026-"
                      "08-05T12:00:00Z,20\n");
    assert_billed(site, "p=121.00 q=0.000000000007");
}

static int64_t stored_sums(struct site *site)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *count = NULL;
    sqlite3_open_v2(site_path(site, "portal/portal.db"), &db, SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(db, WAIT_TIMEOUT);
    sqlite3_prepare_v2(db, "SELECT count(*) FROM spend_sums", -1, &count, NULL);
    assert_int_equal(sqlite3_step(count), SQLITE_ROW);
    const int64_t sums = sqlite3_column_int64(count, 0);
    sqlite3_finalize(count);
    sqlite3_close(db);
    return sums;
}

static void replaced_sums_are_swept_away_and_no_others(void **state)
{
    struct site *site = *state;
    bill_import(site, EXPORT_HEADER FIRST OTHER);
    const int64_t sums = stored_sums(site);
    bill_import(site, EXPORT_HEADER FIRST LAST);
    WAIT_UNTIL(stored_sums(site) == sums);
    assert_billed(site, "p=101.00 q=0.000000000007");
}

static void late_rows_and_corrections_apply_and_any_import_can_be_undone(void **state)
{
    struct site *site = *state;
    const json_t *first = bill_import(site, EXPORT_HEADER TWINS FIRST);
    const json_t *late = bill_import(
        site, EXPORT_HEADER AUGUST_ROW("p", "05 12", "08-09 01", "10") "A1,USD," OPUS_IN(
                  "eu") ",p,202609,2026-08-05 12:00:00,2026-09-03 01:00:00,-10,[]\n");
    const json_t *mended =
        bill_import(site, EXPORT_HEADER AUGUST_ROW("p", "01 12", "08-02 01", "2"));
    assert_billed(site, "p=32.00");
    assert_string_equal(spend_column(site->admin, "month=2026-09&by=day", "billed"),
                        "2026-08-05=-10.00");

    ADMIN_EXITS(EXIT_USAGE, site->admin, "spend", "undo", json_text(late, "id"));
    undo(site, mended);
    assert_billed(site, "p=31.00");
    undo(site, first);
    assert_billed(site, "p=10.00");
    assert_string_equal(rows_column(site, ADMIN_JSON(site->admin, "spend", "imports"), "status"),
                        "undone applied undone");
    assert_int_equal(call_count(site->admin, "events", "type:spend.undone"), 2);
}

static void a_download_restates_its_period_and_an_invoice_its_month(void **state)
{
    struct site *site = *state;
    bill_import(site, EXPORT_HEADER FIRST TWINS LAST OTHER);
    const json_t *report = bill_import(site, REPORT("01", "10") "p,25\n");
    assert_billed(site, "p=125.00 q=0.000000000007");
    bill_import(site, EXPORT_HEADER TWINS LAST);
    assert_billed(site, "p=125.00 q=0.000000000007");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "spend", "import",
                                bill_save(site, "clash.csv", REPORT("08", "31") "p,7\n")),
                    "neither can be split");

    const json_t *invoice = bill_import(
        site, "Total amount due,130\nBilling account ID,A1\nProject ID,Usage start date,Usage end "
              "date,Cost (USD)\np,2026-08-01,2026-08-20,130\n");
    bill_import(site, EXPORT_HEADER AUGUST_ROW("p", "25 12", "08-26 01", "4"));
    assert_billed(site, "p=130.00");
    undo(site, invoice);
    undo(site, report);
    assert_billed(site, "p=125.00 q=0.000000000007");
}

static void accounts_and_currencies_stay_apart_and_shards_are_one_export(void **state)
{
    struct site *site = *state;
    ADMIN(site->admin, "spend", "import", bill_save(site, "0.csv", EXPORT_HEADER FIRST),
          bill_save(site, "1.csv", EXPORT_HEADER FIRST));
    bill_import(
        site, EXPORT_HEADER "B2,USD," OPUS_IN(
                  "eu") ",p,202608,2026-08-01 12:00:00,2026-08-02 01:00:00,5,\n"
                        "C3,IDR," OPUS_IN("eu") ",p,202608,2026-08-01 12:00:00,,98765432101.5,\n");
    const json_t *totals =
        json_object_get(call_get(site->admin, "/v1/spend?limit=0&" AUGUST), "totals");
    assert_string_equal(rows_column(site, totals, "currency"), "IDR USD");
    assert_string_equal(rows_column(site, totals, "billed"), "98765432101.50 7.00");
}

static void days_are_cut_in_pacific_time_across_a_clock_change_and_a_month_end(void **state)
{
    struct site *site = *state;
    bill_import(site, "project_id,currency,invoice_month,usage_start_time,cost\n"
                      "p,USD,202511,2025-11-01 06:00:00,1\np,USD,202511,2025-11-02 07:00:00,2\n"
                      "p,USD,202511,2025-11-03 07:00:00,4\np,USD,202511,2025-11-03 08:00:00,8\n"
                      "p,USD,202511,2025-12-01 07:00:00,16\n");
    assert_string_equal(spend_column(site->admin, "month=2025-11&by=day", "billed"),
                        "2025-10-31=1.00 2025-11-02=6.00 2025-11-03=8.00 2025-11-30=16.00");
}

static void nothing_counts_from_a_dry_run_or_a_bad_file(void **state)
{
    struct site *site = *state;
    const char *good = bill_save(site, "good.csv", EXPORT_HEADER FIRST);
    assert_string_equal(
        change(ADMIN_JSON(site->admin, "spend", "import", good, "--dry-run"), "added"), "1.00");
    assert_contains(
        ADMIN_EXITS(EXIT_FAILED, site->admin, "spend", "import", good,
                    bill_save(site, "bad.csv",
                              EXPORT_HEADER LAST AUGUST_ROW("p", "05 12", "08-06 01", "ten"))),
        "bad.csv, line 3: cost: \"ten\" is not a number");
    assert_billed(site, "");
    assert_int_equal(json_array_size(ADMIN_JSON(site->admin, "spend", "imports")), 0);
}

/* Many projects, so that settling takes many steps. */
static const char *stage_by_hand(struct site *site, const char *amount)
{
    json_t *bundles = json_array();
    for (int i = 0; i < 2000; i++)
        json_array_append_new(bundles,
                              json_pack("{sssssoso}", "month", "2026-08", "currency", "USD",
                                        "project", json_sprintf("p%d", i), "charges",
                                        json_sprintf("0 1 29760000 29760060 0 %s;", amount)));
    const char *id = json_text(
        call_post(site->admin, "/v1/spend/imports", json_pack("{s[s]}", "files", "x")), "id");
    call_post(site->admin, site_text(site, "/v1/spend/imports/%s/pieces", id),
              json_pack("{s[[sss]]so}", "items", "", "", "", "bundles", bundles));
    call_post(site->admin, site_text(site, "/v1/spend/imports/%s/close", id),
              json_pack("{sis[{ssssssssss}]}", "rows", 2000, "spans", "month", "2026-08",
                        "currency", "USD", "kind", "export", "start", "2026-08-01T16:00:00Z", "end",
                        "2026-08-01T17:00:00Z"));
    return site_text(site, "/v1/spend/imports/%s/settle", id);
}

static const char *total(struct site *site)
{
    return rows_column(
        site, json_object_get(call_get(site->admin, "/v1/spend?limit=0&" AUGUST), "totals"),
        "billed");
}

static void an_import_shows_all_at_once_even_across_a_crash_and_holds_up_no_revocation(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, "maria@example.com", "maria-mbp", NULL);
    const char *first = stage_by_hand(site, "1");
    while (!json_flag(call_post(site->admin, first, json_object()), "done"))
        continue;
    const char *second = stage_by_hand(site, "2");
    const char *third = stage_by_hand(site, "3");
    assert_false(json_flag(call_post(site->admin, second, json_object()), "done"));
    assert_true(json_flag(call_post(site->admin, third, json_object()), "waiting"));
    assert_string_equal(json_text(device_change(site->admin, laptop, "revoke"), "status"),
                        "revoked");

    site_kill(site);
    site_start(site);
    assert_string_equal(total(site), "2000.00");
    while (!json_flag(call_post(site->admin, second, json_object()), "done"))
        continue;
    assert_string_equal(total(site), "4000.00");
}

static void an_import_or_undo_that_changes_nothing_says_so(void **state)
{
    struct site *site = *state;
    const json_t *first = bill_import(site, EXPORT_HEADER FIRST);
    bill_import(site, EXPORT_HEADER FIRST);
    assert_contains(ADMIN(site->admin, "spend", "undo", json_text(first, "id"), "--yes"),
                    "No change to any amount");
    assert_contains(
        ADMIN(site->admin, "spend", "import", "--dry-run", bill_save(site, "0.csv", EXPORT_HEADER)),
        "No change to any amount");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(overlapping_exports_never_double_and_partial_ones_never_erase),
        SITE_TEST(replaced_sums_are_swept_away_and_no_others),
        SITE_TEST(late_rows_and_corrections_apply_and_any_import_can_be_undone),
        SITE_TEST(a_download_restates_its_period_and_an_invoice_its_month),
        SITE_TEST(accounts_and_currencies_stay_apart_and_shards_are_one_export),
        SITE_TEST(days_are_cut_in_pacific_time_across_a_clock_change_and_a_month_end),
        SITE_TEST(nothing_counts_from_a_dry_run_or_a_bad_file),
        SITE_TEST(an_import_shows_all_at_once_even_across_a_crash_and_holds_up_no_revocation),
        SITE_TEST(an_import_or_undo_that_changes_nothing_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Whose spend is whose, and who may see it. */
#include "base/file.h"
#include "tests/support/spend/bills.h"

#define MARIA "maria@example.com"
#define BOB "bob@example.com"
#define BILL                                                                                       \
    EXPORT_HEADER AUGUST_ROW("m", "15 06", "08-16 01", "1")                                        \
        AUGUST_ROW("m", "15 07", "08-16 01", "2") AUGUST_ROW("b", "10 12", "08-16 01", "40")       \
            AUGUST_ROW("", "10 12", "08-16 01",                                                    \
                       "-800.5") "A1,USD," OPUS_IN("eu") ",m,202607,2026-07-20 12:00:00,,16000,\n"

static const char *august(struct caller *caller, const char *query)
{
    return spend_column(caller, site_text(caller->site, "month=2026-08&%s", query), "billed");
}

static void a_first_mapping_reaches_back_and_a_move_splits_only_its_month(void **state)
{
    struct site *site = *state;
    bill_import(site, BILL);
    assert_string_equal(august(site->admin, "by=user"), "(unattributed)=-757.50");
    seed_user(site, MARIA, "Μαρία", NULL);
    ADMIN(site->admin, "users", "set", MARIA, "--project", "M", "--team", "Research");
    assert_string_equal(august(site->admin, "by=team"), "(unattributed)=-760.50 Research=3.00");

    ADMIN(site->admin, "users", "set", MARIA, "--team", "Legal", "--from", "2026-08-10");
    ADMIN(site->admin, "users", "set", MARIA, "--team", "Legal", "--from", "2026-08-15");
    assert_string_equal(august(site->admin, "by=team"),
                        "(unattributed)=-760.50 Legal=2.00 Research=1.00");
    assert_string_equal(spend_column(site->admin, "month=2026-07&by=team", "billed"),
                        "Research=16000.00");
    assert_string_equal(august(site->admin, "q=%CE%BC%CE%B1%CF%81%CE%B9%CE%B1"), MARIA "=3.00");
    ADMIN_EXITS(EXIT_USAGE, site->admin, "users", "set", MARIA, "--team", "x", "--from", "15/8");
}

static void a_project_that_changes_hands_is_split_on_that_day(void **state)
{
    struct site *site = *state;
    seed_spender(site, MARIA, "Research", "m");
    seed_spender(site, BOB, "", "b");
    bill_import(site, BILL);
    ADMIN(site->admin, "users", "set", BOB, "--project", "m", "--from", "2026-08-15");
    assert_string_equal(august(site->admin, "by=user"),
                        "(unattributed)=-800.50 " BOB "=42.00 " MARIA "=1.00");
    assert_string_equal(august(site->admin, "by=project&team=(no%20team)"), "b=40.00 m=2.00");
    assert_string_equal(august(site->admin, "by=project&user=(unattributed)"),
                        "(no project)=-800.50");
}

static void a_manager_sees_only_the_days_that_were_their_teams(void **state)
{
    struct site *site = *state;
    struct caller *manager = seed_staff(site, "boss@example.com", "manager", "research");
    seed_spender(site, MARIA, "Research", "m");
    seed_spender(site, BOB, "Legal", "b");
    bill_import(site, BILL);
    ADMIN(site->admin, "users", "set", MARIA, "--team", "Legal", "--from", "2026-08-15");
    ADMIN(site->admin, "spend", "budget", "10", "--user", BOB, "--month", "2026-08");

    assert_string_equal(august(manager, "by=user"), MARIA "=1.00");
    assert_string_equal(august(manager, "by=model"), "Claude Opus 5=1.00");
    for (const char *const *query = WORDS("user=bob@example.com", "team=Legal", "project=b",
                                          "user=(unattributed)", "q=legal");
         *query; query++) {
        const json_t *report = call_get(manager, "/v1/spend?month=2026-08&%s", *query);
        assert_int_equal(json_number(report, "count"), 0);
        assert_int_equal(json_array_size(json_object_get(report, "totals")), 0);
    }
    assert_int_equal(json_array_size(ADMIN_JSON(manager, "spend", "alerts", "--month", "2026-08")),
                     0);
    assert_int_equal(json_array_size(ADMIN_JSON(manager, "spend", "budgets")), 0);
    ADMIN_EXITS(EXIT_NOT_FOUND, manager, "spend", "budget", "5", "--user", BOB);
    ADMIN_EXITS(EXIT_REFUSED, manager, "spend", "budget", "5", "--team", "Legal");
}

static void seeing_every_person_is_not_seeing_their_money(void **state)
{
    struct site *site = *state;
    const struct attempt keys = attempt_prepare(site, "", "x");
    const json_t *both =
        call_post(site->admin, "/v1/admins",
                  json_pack("{sss[ss]s[s]ss}", "email", "both@example.com", "roles", "security",
                            "manager", "teams", "Research", "csr", json_text(keys.request, "csr")));
    seed_spender(site, MARIA, "Research", "m");
    seed_spender(site, BOB, "Legal", "b");
    bill_import(site, BILL);
    assert_string_equal(
        august(site_caller(site, json_text(both, "certificate"), keys.key), "by=user"),
        MARIA "=3.00");
}

static void an_export_opens_in_a_spreadsheet_with_numbers_and_without_formulas(void **state)
{
    struct site *site = *state;
    seed_spender(site, MARIA, "=Ομάδα", "m");
    bill_import(site, BILL);
    const char *path = site_path(site, "spend.csv");
    ADMIN(site->admin, "spend", "report", "--month", "2026-08", "--by", "team", "--file", path);
    AUTO_ERROR struct error err = {0};
    assert_made(file_read(path, &err),
                "\xef\xbb\xbfteam,currency,billed,estimated,unbilled,so_far,last_month,change_"
                "percent,forecast,budget,month\n"
                "'=Ομάδα,USD,3.00,0.00,0.00,3.00,16000.00,-100.00,3.00,,2026-08\n"
                "(unattributed),USD,-760.50,0.00,0.00,-760.50,0.00,,-760.50,,2026-08\n");
    assert_int_equal(call_count(site->admin, "events", "type:export.made target:spend"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_first_mapping_reaches_back_and_a_move_splits_only_its_month),
        SITE_TEST(a_project_that_changes_hands_is_split_on_that_day),
        SITE_TEST(a_manager_sees_only_the_days_that_were_their_teams),
        SITE_TEST(seeing_every_person_is_not_seeing_their_money),
        SITE_TEST(an_export_opens_in_a_spreadsheet_with_numbers_and_without_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

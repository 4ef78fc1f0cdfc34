/* The Spend screen, and spend on other pages. */
#include "api/model/billing_day.h"
#include "base/file.h"
#include "tests/support/console.h"
#include "tests/support/spend/bills.h"

#define MARIA "maria@example.com"

static void seed_bills(struct site *site)
{
    const int64_t start = billing_month_start(billing_month(clock_now()));
    seed_spender(site, MARIA, "Research", "m");
    seed_spender(site, "bob@example.com", "Legal", "b");
    bill_import(site, site_text(site, EXPORT_HEADER "%s%s%s",
                                bill_row_at(site, "m", start, "global", "1234.5"),
                                bill_row_at(site, "b", start, "eu", "7000"),
                                bill_row_at(site, "m", start - DAY, "eu", "55.25")));
}

static void a_manager_opens_on_their_spend_and_drills_down_budgets_and_exports(void **state)
{
    struct site *site = *state;
    seed_bills(site);
    AUTO_TERMINAL struct terminal *console = console_open((struct seat){
        seed_staff(site, "boss@example.com", "manager", "research"), .columns = 80, .rows = 24});
    terminal_wait_for(console, "provisional, in US Pacific time");
    terminal_wait_for(console, "1,234.50 USD billed");
    assert_lacks(terminal_text(console), "bob");

    console_press(console, "B1500\r", "▇▇▇░  82%");
    console_press(console, "\r", "USD a day");
    terminal_wait_for(console, "Claude Opus 5");
    console_press(console, "\r", "▸ input");
    console_press(console, "7[", "55.25 USD billed");
    console_press(console, site_text(site, "e" CTRL_U "%s\r", site_path(site, "out.csv")),
                  "Saved 1 row");
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *saved = file_read(site_path(site, "out.csv"), &err);
    assert_contains(saved, MARIA ",,Research,USD,55.25,");

    console_press(console, "]p", "82% of 1,500.00");
    console_press(console, "1", "is at 82% of budget");
    terminal_wait_for(console, "1,234.50 USD billed; forecast ");
    terminal_wait_for(console, "used models in global for 1,234.50 USD");
    console_quit(console);
}

static void totals_cover_every_row_and_the_selection_follows_its_person(void **state)
{
    struct site *site = *state;
    AUTO_BUF struct buf bill = {0};
    buf_add(&bill, EXPORT_HEADER);
    for (int i = 1; i <= 200; i++)
        buf_add(&bill, bill_row_at(site, site_text(site, "p%03d", i), clock_now(), "eu",
                                   site_text(site, "%d", i)));
    bill_import(site, bill.data);
    seed_spender(site, MARIA, "Research", "m");
    struct caller *vm = seed_vm(site, MARIA);

    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){site->admin, .arguments = WORDS("--screen", "spend")});
    console_press(console, "bb", "200 rows");
    terminal_wait_for(console, "20,100.00");
    console_press(console, "G", "▸ p001");
    console_press(console, "g", "▸ p200");
    report_usage(vm, 1, clock_now(), "claude-opus-5", "900");
    terminal_wait_for(console, "~21,000.00");
    terminal_wait_for(console, "▸ p200");
    console_press(console, "/p19", "10 rows");
    console_press(console, ESC, "201 rows");
    console_quit(console);
}

static void security_sees_who_is_flagged_but_no_money(void **state)
{
    struct site *site = *state;
    seed_bills(site);
    AUTO_TERMINAL struct terminal *console = console_open((struct seat){
        seed_staff(site, "s@example.com", "security", NULL), .columns = 120, .rows = 50});
    terminal_wait_for(console, "1  Models used outside");
    console_press(console, "3/maria\r\r", "Latest events");
    assert_lacks(terminal_bytes(console), "Spend");
    assert_lacks(terminal_bytes(console), "234.5");
    console_quit(console);
}

static void a_sum_in_words_is_right_to_the_cent(void **state)
{
    struct site *site = *state;
    const int64_t start = billing_month_start(billing_month(clock_now()));
    seed_spender(site, MARIA, "Research", "m");
    bill_import(site,
                site_text(site, EXPORT_HEADER "A1,USD," OPUS_IN("eu") ",m,%s,%s,,1.006,[]\n",
                          month_text(billing_month(start)).text, clock_rfc3339(start - DAY).text));
    report_usage(seed_vm(site, MARIA), 1, clock_now(), "claude-opus-5", "2.006");
    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){site->admin, .arguments = WORDS("--screen", "spend")});
    terminal_wait_for(console, "1.01 billed + 2.00 estimated = 3.01 USD");
    console_quit(console);
}

static void a_small_screen_lists_a_teams_people_and_cuts_no_amount(void **state)
{
    struct site *site = *state;
    seed_bills(site);
    ADMIN(site->admin, "spend", "budget", "20000.5", "--user", MARIA);
    report_usage(seed_vm(site, MARIA), 1, billing_month_start(billing_month(clock_now())) + HOUR,
                 "claude-opus-5", "1000");
    AUTO_TERMINAL struct terminal *console = console_open((struct seat){
        seed_staff(site, "boss@example.com", "manager", "research"), .columns = 80, .rows = 24});
    terminal_wait_for(console, "= 2,234.50 USD; budget 20,000.50");
    assert_lacks(terminal_text(console), "; all");
    assert_contains(terminal_text(console), "FORECAST");
    assert_contains(terminal_text(console), "DAILY");
    console_press(console, "b", "▸ Research");
    console_press(console, "\r", "▸ " MARIA);
    assert_lacks(terminal_text(console), "USD a day");
    console_press(console, "[", "55.25 USD billed");
    assert_lacks(terminal_text(console), "FORECAST");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_manager_opens_on_their_spend_and_drills_down_budgets_and_exports),
        SITE_TEST(totals_cover_every_row_and_the_selection_follows_its_person),
        SITE_TEST(security_sees_who_is_flagged_but_no_money),
        SITE_TEST(a_sum_in_words_is_right_to_the_cent),
        SITE_TEST(a_small_screen_lists_a_teams_people_and_cuts_no_amount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

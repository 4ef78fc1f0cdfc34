/* A list or count that leaves something out says so. */
#include "api/model/billing_day.h"
#include "tests/support/console.h"
#include "tests/support/egress.h"
#include "tests/support/spend/bills.h"

#include <string.h>

#define MARIA "maria@example.com"

/* As an agent reports them. The host "" stands for those that it had no room to name. */
static void report_host(struct caller *vm, int seq, const char *host, bool refused, int tries)
{
    call_post(vm, "/v1/agent/sync",
              json_pack("{sss[{sisssssbsssiso}]}", "actual", "running", "reports", "seq", seq,
                        "type", "egress", "host", host, "refused", refused, "reason",
                        refused ? "egress is model" : "", "count", tries, "time",
                        json_from_time(clock_now())));
}

static void hosts_without_a_row_of_their_own_are_counted_in_one(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    struct caller *vm = seed_vm(site, MARIA);
    int seq = 0;
    while (++seq <= 25)
        report_host(vm, seq, site_text(site, "h%d.test:443", seq), true, 1);
    assert_lacks(ADMIN(site->admin, "hosts", "list"), "(more");
    report_host(vm, seq++, "", true, 15);
    report_host(vm, seq++, "", false, 7);

    assert_contains(ADMIN(site->admin, "hosts", "list", "status:refused"), "(more refused hosts)");
    assert_contains(ADMIN(site->admin, "hosts", "list", "-o", "csv"), "(more reached hosts)");
    assert_int_equal(call_count(site->admin, "hosts", "host:more refused:15 reached:0"), 1);
    assert_int_equal(call_count(site->admin, "hosts", "host:more refused:0 reached:7"), 1);

    /* With 203 names, the three oldest give up their rows, and no try is lost. */
    for (int i = 26; i <= 203; i++)
        report_host(vm, seq++, site_text(site, "h%d.test:443", i), false, 1);
    assert_int_equal(call_count(site->admin, "hosts", "host:.test"), 200);
    assert_int_equal(call_count(site->admin, "hosts", "host:more refused:18"), 1);
}

static void forty_refusals_by_a_real_agent_leave_a_sign_of_the_unnamed(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    egress_try(&laptop, "via", "$(seq -f h%g.test:443 40)");
    WAIT_UNTIL(call_count(vm->site->admin, "hosts", "") == 26);
    assert_contains(ADMIN(vm->site->admin, "hosts", "list"), "(more refused hosts)");
}

static void a_persons_older_staff_certificates_are_mentioned(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    for (int i = 0; i < 10; i++)
        seed_staff(site, MARIA, "auditor", NULL);
    assert_lacks(ADMIN(site->admin, "users", "suspend", MARIA, "--yes"), "These are the latest");
    ADMIN(site->admin, "users", "restore", MARIA);
    seed_staff(site, MARIA, "auditor", NULL);
    assert_contains(ADMIN(site->admin, "users", "suspend", MARIA, "--yes"), "These are the latest");
}

static void a_page_says_how_many_of_a_section_it_shows(void **state)
{
    struct site *site = *state;
    seed_devices(site, "pool", 12);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 100, .rows = 60});
    console_press(console, "\r", "These are the first 10. See all of them");
    console_quit(console);
}

static void totals_that_do_not_fit_are_counted(void **state)
{
    static const char *const currencies[] = {"USD", "EUR", "GBP", "CHF", "JPY"};
    struct site *site = *state;
    seed_spender(site, MARIA, "Research", "m");
    const char *row =
        bill_row_at(site, "m", billing_month_start(billing_month(clock_now())), "eu", "5");
    for (size_t i = 0; i < COUNT(currencies); i++)
        bill_import(site, site_text(site, EXPORT_HEADER "A%zu,%s%s", i, currencies[i],
                                    strstr(row, "USD") + strlen("USD")));
    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){site->admin, .columns = 80, .rows = 24});
    console_press(console, "7", "totals for 3 of 5 currencies");
    console_quit(console);
}

int main(void)
{
    egress_make_network();
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(forty_refusals_by_a_real_agent_leave_a_sign_of_the_unnamed, EGRESS_SETTINGS),
        SITE_TEST(hosts_without_a_row_of_their_own_are_counted_in_one),
        SITE_TEST(a_persons_older_staff_certificates_are_mentioned),
        SITE_TEST(a_page_says_how_many_of_a_section_it_shows),
        SITE_TEST(totals_that_do_not_fit_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

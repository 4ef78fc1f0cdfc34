/* Spend for 10,000 people: importing three months of a million rows each, beside sqlite3's .import
 * of the same file, and then opening the screen on them. */
#include "api/model/billing_day.h"
#include "base/text.h"
#include "portal/spend/sum_store.h"
#include "tests/support/console.h"
#include "tests/support/spend/bills.h"
#include "tests/support/spend/large_bill.h"
#include "tests/support/timing.h"

#include <poll.h>
#include <stdio.h>

enum {
    PEOPLE = 10000,
    ROWS = 1000000,
    MONTHS = 3,
    ESTIMATED_HOURS = 100, /* of each person's month */
    RUNS = 11,
    MOST_REVOCATIONS = 1000,
};

static void add_people(struct site *site)
{
    AUTO_BUF struct buf people = {0};
    buf_add(&people, "email,name,team,project\n");
    for (int i = 0; i < PEOPLE; i++)
        buf_printf(&people, "person%d@example.com,Person %d,Team %d,sandbox-%d\n", i, i, i % 200,
                   i);
    ADMIN(site->admin, "users", "import", bill_save(site, "people.csv", people.data));
}

/* All the while a laptop is held and released, which is a revocation's path. */
static void time_import(struct site *site, const struct caller *laptop, const char *path)
{
    double waits[MOST_REVOCATIONS];
    size_t count = 0;
    double memory = 0;
    const double began = timing_now();
    AUTO_PROCESS struct process import =
        admin_start(site->admin, WORDS("sandbox-admin", "spend", "import", path));
    while (!process_has_ended(&import)) {
        memory = GREATER(memory, peak_memory(import.pid));
        const double asked = timing_now();
        device_change(site->admin, laptop, count % 2 ? "release" : "hold");
        if (count < MOST_REVOCATIONS)
            waits[count++] = timing_now() - asked;
        poll(NULL, 0, 20);
    }
    const double ours = timing_now() - began;
    assert_contains(import.out, "Imported 1,000,000 rows");
    const double theirs = large_bill_time_sqlite(site, path);
    printf(
        "import %.1f s   sqlite3 %.1f s   ratio %.2f   peak: command %.0f MiB, portal %.0f MiB   "
        "a hold meanwhile: median %.0f ms, p99 %.0f ms\n",
        ours / SECOND, theirs / SECOND, ours / theirs, memory, peak_memory(site->portal.pid),
        timing_rank(waits, count, 50), timing_rank(waits, count, 99));
}

static void add_estimates(struct site *site, int month)
{
    AUTO_ERROR struct error err = {0};
    site_stop(site);
    struct store *store = store_open(site_path(site, "portal/portal.db"), STORE_WRITE, &err);
    bool fine = store && store_begin(store, &err);
    for (int i = 0; fine && i < PEOPLE * ESTIMATED_HOURS; i++) {
        AUTO_FREE char *email = xasprintf("person%d@example.com", i / ESTIMATED_HOURS);
        const int hour = i % ESTIMATED_HOURS;
        fine = store_add_estimate(store, &(struct sum){month, .owner = email},
                                  hour / 4 * 24 + hour % 4 + 6, DECIMAL_ONE, &err);
    }
    assert_done(fine && store_commit(store, &err), &err);
    store_close(store);
    site_start(site);
}

static void time_screen(struct site *site, const char *what)
{
    double opening[RUNS];
    for (size_t run = 0; run < RUNS; run++) {
        AUTO_TERMINAL struct terminal *console =
            console_open((struct seat){site->admin, .columns = 160, .rows = 45});
        terminal_wait_for(console, " billed");
        const double began = timing_now();
        console_press(console, "7", "10,000 rows");
        opening[run] = timing_now() - began;
    }
    printf("%s: median %.0f ms, slowest %.0f ms\n", what, timing_rank(opening, RUNS, 50),
           timing_rank(opening, RUNS, 100));
}

static void spend_at_ten_thousand_people(void **state)
{
    struct site *site = *state;
    const int month = billing_month(clock_now());
    add_people(site);
    const struct caller *laptop = seed_device(site, "person0@example.com", "laptop", NULL);
    for (int before = MONTHS - 1; before >= 0; before--)
        time_import(site, laptop, large_bill_write(site, month - before, ROWS, PEOPLE));
    time_screen(site, "key 7 to the Spend screen");
    add_estimates(site, month);
    time_screen(site, "the same with 100 hours of estimates each");
}

int main(void)
{
    const struct CMUnitTest tests[] = {SITE_TEST(spend_at_ten_thousand_people)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Finding one's way through lists and the audit log. */
#include "tests/support/console.h"

#include <stdlib.h>
#include <string.h>

enum {
    PEOPLE = 300,
    FIRST_ROW = 4,
};

static int person_in(const char *row)
{
    const char *name = strstr(row, " p-");
    return name ? (int)strtol(name + strlen(" p-"), NULL, 10) : -1;
}

/* True if the selection is on that person and the rows on screen follow on from each other. */
static bool rests_on(const struct terminal *console, int person, int rows)
{
    const int first = person_in(terminal_row(console, FIRST_ROW));
    for (int i = 0; i < rows && first + i < PEOPLE; i++)
        if (person_in(terminal_row(console, FIRST_ROW + i)) != first + i)
            return false;
    return person_in(terminal_selected_row(console)) == person;
}

static int count_rows(const struct terminal *console)
{
    int rows = 0;
    while (person_in(terminal_row(console, FIRST_ROW + rows)) == rows)
        rows++;
    return rows;
}

static void repeat_key(struct terminal *console, const char *key, int times)
{
    AUTO_BUF struct buf burst = {0};
    for (int i = 0; i < times; i++)
        buf_add(&burst, key);
    terminal_type(console, buf_text(&burst));
}

static void a_long_list_scrolls_both_ways_and_skips_no_row(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", PEOPLE);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .arguments = WORDS("--screen", "users")});
    console_press(console, "/p-\r", "300 of");
    terminal_wait_for(console, "p-015");
    const int rows = count_rows(console);
    int at = 0;
    for (; at + rows - 1 < PEOPLE; at += rows - 1) {
        WATCH_UNTIL(console, rests_on(console, at, rows));
        terminal_type(console, PAGE_DOWN);
    }
    WATCH_UNTIL(console, rests_on(console, at, rows));
    terminal_type(console, "G");
    for (at = PEOPLE - 1; at >= 13; at -= 13) {
        WATCH_UNTIL(console, rests_on(console, at, rows));
        repeat_key(console, UP, 13);
    }

    /* Far beyond what has been read ahead. */
    terminal_type(console, "g");
    repeat_key(console, "j", 250);
    WATCH_UNTIL(console, rests_on(console, 250, rows));
    repeat_key(console, PAGE_UP, 10);
    WATCH_UNTIL(console, rests_on(console, 250 - 10 * (rows - 1), rows));
    console_quit(console);
}

static bool list_starts_with(const struct terminal *console, const char *name)
{
    return strstr(terminal_row(console, FIRST_ROW), name) != NULL;
}

static void sorting_keeps_the_selection_on_its_laptop(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "j", "▸ bob-xps");
    console_press(console, "O", "NAME ▼");
    WATCH_UNTIL(console, list_starts_with(console, "maria-mbp"));
    console_press(console, "o", "OWNER ▲");
    WATCH_UNTIL(console, list_starts_with(console, "anna-x1"));
    console_press(console, "oo", "SERIAL ▲");
    WATCH_UNTIL(console, list_starts_with(console, "maria-mbp"));
    terminal_wait_for(console, "▸ bob-xps");
    console_quit(console);
}

static void the_filter_narrows_as_it_is_typed_and_esc_clears_one_thing_at_a_time(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    seed_device(site, "nikos@example.com", "Παπαδόπουλος", NULL);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "/maria", "2 of 5");
    console_press(console, "-a", "1 of 5");
    console_press(console, CTRL_U "παπαδοπουλος", "▸ Παπαδόπουλος");
    console_press(console, "\r ", "1 marked");
    console_press(console, ESC, "5 devices");
    terminal_wait_gone(console, "1 marked");
    console_press(console, " ", "1 marked");
    terminal_type(console, ESC);
    terminal_wait_gone(console, "1 marked");
    console_press(console, "/bob\r/", "Tab brings back bob");
    console_press(console, "\t", "/bob");
    terminal_wait_for(console, "1 of 5");
    console_press(console, ESC, "5 devices");
    console_quit(console);
}

static void details_show_the_laptop_and_stay_live(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "/mbp\r\r", "Devices › maria-mbp");
    terminal_wait_for(console, laptops.mbp->id);
    terminal_wait_for(console, "maria-air");
    device_change(site->admin, laptops.mbp, "hold");
    terminal_wait_for(console, "by " SITE_ADMIN);
    terminal_wait_for(console, "device.held");
    console_press(console, "q", "▸ maria-mbp");
    console_quit(console);
}

static void the_audit_log_follows_pauses_and_scrolls_back_to_the_first_event(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 150);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, WORDS("--screen", "audit"), .columns = 160});
    terminal_wait_for(console, "p-149@");
    seed_events(site, "live", 1);
    terminal_wait_for(console, "live-000@");
    console_press(console, "s", "paused");
    seed_events(site, "late", 2);
    terminal_wait_for(console, "paused, 2 new");
    assert_lacks(terminal_text(console), "late-00");

    repeat_key(console, PAGE_UP, 10);
    terminal_wait_for(console, "▸        1  ");
    console_press(console, "s", "late-001@");
    console_press(console, "g", "▸        1  ");
    console_press(console, "G", "following");
    terminal_wait_for(console, "late-001@");
    console_quit(console);
}

static void the_audit_log_is_filtered_and_an_event_leads_to_its_laptop(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    device_change(site->admin, laptops.bob, "hold");
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "8/type:held\r", "1 of ");
    seed_events(site, "noise", 1);
    device_change(site->admin, laptops.air, "hold");
    terminal_wait_for(console, "maria-air");
    terminal_wait_for(console, "2 of ");
    assert_lacks(terminal_text(console), "noise");
    console_press(console, "\r", "Audit › device.held");
    terminal_wait_for(console, laptops.air->id);
    terminal_type(console, "R");
    console_confirm_revoke(console, "maria-air");
    assert_string_equal(laptops_that_are(site, "revoked"), "maria-air");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_long_list_scrolls_both_ways_and_skips_no_row),
        SITE_TEST(sorting_keeps_the_selection_on_its_laptop),
        SITE_TEST(the_filter_narrows_as_it_is_typed_and_esc_clears_one_thing_at_a_time),
        SITE_TEST(details_show_the_laptop_and_stay_live),
        SITE_TEST(the_audit_log_follows_pauses_and_scrolls_back_to_the_first_event),
        SITE_TEST(the_audit_log_is_filtered_and_an_event_leads_to_its_laptop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

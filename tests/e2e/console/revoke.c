/* Revoking from the console hits the laptop that was meant, and no other. */
#include "tests/support/console.h"
#include "tests/support/net/relay.h"

#include <string.h>

#define SLOW_LINK 60

static void a_lost_laptop_is_revoked_and_every_open_console_sees_it(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    AUTO_TERMINAL struct terminal *other =
        console_for(seed_staff(site, "audit@example.com", "auditor", NULL));
    assert_string_equal(call_outcome(laptops.mbp, "/v1/whoami", NULL), "ok");
    console_press(console, "/mbp", "1 of 4");
    console_press(console, "\rR", "The owner's other laptops");
    terminal_wait_for(console, "maria-air");
    terminal_wait_for(console, "127.0.0.1");
    console_confirm_revoke(console, "maria-mbp");

    assert_refused(laptops.mbp, "/v1/whoami", NULL, "revoked", "revoked");
    assert_string_equal(
        rows_column(site, call_rows(site->admin, "devices", "reason:=lost"), "name"), "maria-mbp");
    WATCH_UNTIL(console, strstr(terminal_row_with(console, "device.revoked"), "maria-mbp"));
    WATCH_UNTIL(other, strstr(terminal_row_with(other, "device.revoked"), "maria-mbp"));
    WATCH_UNTIL(other, strstr(terminal_row_with(other, "SERIAL-1"), "revoked"));
    console_quit(other);
    console_quit(console);
}

static void rows_that_reorder_before_or_during_the_dialog_do_not_change_the_target(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "j", "▸ bob-xps");
    seed_device(site, "aaron@example.com", "aaron-1", NULL);
    terminal_wait_for(console, "5 devices");
    console_press(console, "R", "Revoke bob-xps?");
    seed_device(site, "aaron@example.com", "aaron-2", NULL);
    terminal_wait_for(console, "6 devices");
    console_confirm_revoke(console, "bob-xps");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps");
    console_quit(console);
}

static void rows_that_vanish_before_or_during_the_dialog_do_not_change_the_target(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "/status:active\r", "4 of 4");
    console_press(console, "j", "▸ bob-xps");
    device_change(site->admin, laptops.bob, "hold");
    terminal_wait_for(console, "selected row no longer matches");
    terminal_type(console, "R");
    console_confirm_revoke(console, "bob-xps");

    console_press(console, "G", "▸ maria-mbp");
    console_press(console, "R", "Revoke maria-mbp?");
    device_change(site->admin, laptops.mbp, "hold");
    device_change(site->admin, laptops.anna, "hold");
    terminal_wait_for(console, "1 of 4");
    console_confirm_revoke(console, "maria-mbp");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps maria-mbp");
    console_quit(console);
}

static void one_burst_over_a_slow_link_revokes_the_one_match(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    struct relay *relay = relay_start(site->port);
    AUTO_TERMINAL struct terminal *console =
        console_for(site_caller_via(site->admin, relay_url(relay)));
    relay_delay(relay, SLOW_LINK);
    terminal_type(console, "/maria-mbp\rRyes\r");
    console_await_revoke(console, "maria-mbp");
    terminal_type(console, "/bob\rRyes\r");
    console_await_revoke(console, "bob-xps");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps maria-mbp");
    console_quit(console);
    relay_stop(relay);
}

static void one_burst_revokes_nothing_when_the_target_is_in_doubt(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    struct relay *relay = relay_start(site->port);
    AUTO_TERMINAL struct terminal *console =
        console_for(site_caller_via(site->admin, relay_url(relay)));
    relay_delay(relay, SLOW_LINK);
    console_press(console, "/maria\rRyes\r", "Nothing was done: more than one matches");
    console_press(console, "/nobody\rRyes\r", "Nothing was done: no laptop matches");
    console_press(console, "/anna\r ", "1 marked");
    console_press(console, "*Ryes\r", "Nothing was done: some laptops are marked");
    console_press(console, "/seen:>soon\rRyes\r", "soonRyes");
    console_press(console, ESC, "4 devices");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
    relay_stop(relay);
}

static void a_paste_triggers_nothing(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    terminal_paste(console, "/bob\rRyes\r" CTRL_Z CTRL_C "q");
    terminal_wait_for(console, "The paste was ignored");
    console_press(console, "R", "Revoke anna-x1?");
    terminal_paste(console, "yes\r");
    terminal_wait_for(console, "A paste cannot confirm");
    console_press(console, "\r", "Type the word yes");

    /* A slow link can deliver the paste's first byte so early that it counts as the Esc key. */
    console_press(console, ESC, "Cancelled");
    console_press(console, "[200~Ryes\r" ESC "[201~", "The paste was ignored");
    console_press(console, "?", "── Help");
    terminal_type(console, ESC);
    terminal_wait_gone(console, "── Help");
    console_press(console, "[200~Ryes\r" ESC "[201~", "The paste was ignored");

    terminal_type(console, ":");
    terminal_paste(console, "devices revoke bob-xps --yes\r\n");
    console_press(console, " #", ":devices revoke bob-xps --yes #");
    console_press(console, CTRL_C, "q quit");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

static void only_the_word_yes_confirms(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R\r", "Type the word yes");
    console_press(console, "y\rRq\r" CTRL_C, "Cancelled. Nothing was changed.");
    console_press(console, "R", "Revoke anna-x1?");
    console_press(console, "no\r", "Cancelled. Nothing was changed.");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

static void the_reason_can_be_edited(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R\tstolen in Αθήναx" BACKSPACE "\r", "Enter confirm");
    console_confirm_revoke(console, "anna-x1");
    assert_string_equal(rows_column(site, call_rows(site->admin, "devices", "anna"), "reason"),
                        "stolen in Αθήνα");
    console_quit(console);
}

static void marked_laptops_are_revoked_together_whatever_is_selected(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "   ", "3 marked");
    console_press(console, "kk ", "2 marked");
    console_press(console, "GR", "not for the selected maria-mbp");
    console_confirm_revoke(console, "2 laptops");
    terminal_wait_gone(console, "2 marked");
    assert_string_equal(laptops_that_are(site, "revoked"), "anna-x1 maria-air");
    console_quit(console);
}

static void every_change_of_the_filter_drops_the_marks(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "*", "4 marked");
    console_press(console, "/maria\r", "2 of 4");
    terminal_wait_for(console, "4 marks were dropped");
    terminal_wait_gone(console, "4 marked");
    console_press(console, "*", "2 marked");
    console_press(console, ":devices list anna\r", "1 of 4");
    terminal_wait_gone(console, "2 marked");
    console_press(console, " ", "1 marked");
    console_press(console, ESC, "4 devices");
    terminal_wait_gone(console, "1 marked");

    /* The answer to * is still on its way when the filter changes. */
    terminal_type(console, "*/bob\r");
    terminal_wait_for(console, "1 of 4");
    terminal_type(console, "R");
    console_confirm_revoke(console, "bob-xps");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps");
    console_quit(console);
}

static void a_dialog_for_many_shows_each_one_and_takes_only_their_number(void **state)
{
    enum {
        MANY = 40
    };
    struct site *site = *state;
    for (int i = 1; i <= MANY; i++)
        seed_device(site, "maria@example.com", site_text(site, "pool-%02d", i), NULL);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 80, .rows = 24});
    console_press(console, "*", "40 marked");
    console_press(console, "R", "Type 40 to revoke");
    terminal_wait_for(console, "Showing 1 to ");
    for (int i = 1; i <= MANY; i++) {
        const char *row = site_text(site, "│ pool-%02d", i);
        console_press(console, i > 1 ? DOWN : "", row);
    }
    terminal_wait_for(console, " to 40 of 40.");
    console_press(console, "yes\r", "Type how many are listed");
    terminal_type(console, "4");
    terminal_wait_gone(console, "Type how many are listed");
    console_press(console, "\r", "Type how many are listed");
    assert_string_equal(laptops_that_are(site, "revoked"), "");
    console_confirm_revoke(console, "40 laptops");
    assert_string_equal(laptops_that_are(site, "active"), "");
    console_quit(console);
}

static void one_laptop_or_many_are_held_and_released(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "H", "Hold anna-x1?");
    console_press(console, "yes\r", "Held anna-x1");
    assert_string_equal(laptops_that_are(site, "held"), "anna-x1");
    console_press(console, "U", "Release anna-x1?");
    console_press(console, "yes\r", "Released anna-x1");

    console_press(console, "/maria\r", "2 of 4");
    console_press(console, "*", "2 marked");
    console_press(console, "H", "Hold 2 laptops?");
    console_press(console, "2\r", "Held 2 laptops");
    assert_string_equal(laptops_that_are(site, "held"), "maria-air maria-mbp");
    terminal_wait_gone(console, "2 marked");
    console_press(console, "*", "2 marked");
    console_press(console, "U", "Release 2 laptops?");
    console_press(console, "2\r", "Released 2 laptops");
    assert_string_equal(laptops_that_are(site, "held"), "");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_lost_laptop_is_revoked_and_every_open_console_sees_it),
        SITE_TEST(rows_that_reorder_before_or_during_the_dialog_do_not_change_the_target),
        SITE_TEST(rows_that_vanish_before_or_during_the_dialog_do_not_change_the_target),
        SITE_TEST(one_burst_over_a_slow_link_revokes_the_one_match),
        SITE_TEST(one_burst_revokes_nothing_when_the_target_is_in_doubt),
        SITE_TEST(a_paste_triggers_nothing),
        SITE_TEST(only_the_word_yes_confirms),
        SITE_TEST(the_reason_can_be_edited),
        SITE_TEST(every_change_of_the_filter_drops_the_marks),
        SITE_TEST(a_dialog_for_many_shows_each_one_and_takes_only_their_number),
        SITE_TEST(marked_laptops_are_revoked_together_whatever_is_selected),
        SITE_TEST(one_laptop_or_many_are_held_and_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Getting around: the overview, the search, links and the way back. */
#include "tests/support/console.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"
#include "tests/support/net/relay.h"

#include <string.h>

static struct terminal *open_overview(const struct caller *caller)
{
    return console_open((struct seat){caller, .columns = 80, .rows = 24});
}

static void the_overview_follows_events_and_each_line_opens_its_rows(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    host_prove_recovery_key(site);
    AUTO_TERMINAL struct terminal *console = open_overview(site->admin);
    terminal_wait_for(console, "Nothing needs attention");
    terminal_wait_for(console, "4  Laptops in use                      ·············▇");

    device_change(site->admin, laptops.bob, "revoke");
    call_outcome(laptops.bob, "/v1/whoami", NULL);
    terminal_wait_for(console, "1  Blocked laptops trying again");
    console_press(console, "g\r", "Overview › Blocked laptops trying again");
    terminal_wait_for(console, "▸ bob-xps");
    assert_lacks(terminal_row(console, 6), "maria");
    console_press(console, "qj\r", "3 devices");
    console_press(console, "/mbp\r", "1 device");
    console_press(console, "q", "3 devices");
    console_press(console, "q", "▸        3  Laptops in use");
    console_quit(console);
}

static void keys_typed_ahead_on_the_opening_screen_revoke_only_a_sole_laptop(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    struct relay *relay = relay_start(site->port);
    AUTO_TERMINAL struct terminal *console =
        open_overview(site_caller_via(site->admin, relay_url(relay)));
    relay_delay(relay, 50);
    console_press(console, "/maria\rRyes\r", "more than one matches");
    console_press(console, "/nobody\rRyes\r", "nothing matches");
    console_press(console, "/anna-x1\rXyes\r", "that key does nothing");
    assert_string_equal(laptops_that_are(site, "revoked"), "");

    terminal_type(console, "/maria-mbp\rRyes\r");
    console_await_revoke(console, "maria-mbp");
    terminal_type(console, "/bob\rRyes\r"); /* Bob himself is the first match */
    console_await_revoke(console, "bob-xps");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps maria-mbp");
    console_quit(console);
    relay_stop(relay);
}

/* Moves down until the selected line has the text. `footer` is a key that the help does not offer.
 * The footer is drawn last, so once it shows, the selected line is whole. */
static void go_down_to(struct terminal *console, const char *text, const char *footer)
{
    console_catch_up(console);
    terminal_wait_for(console, "Esc back");
    terminal_wait_for(console, text);
    terminal_wait_gone(console, "Loading…");
    for (int i = 0; i < 20 && !strstr(terminal_selected_row(console), text); i++) {
        terminal_type(console, "j");
        console_catch_up(console);
        terminal_wait_for(console, footer);
        terminal_wait_for(console, "▸");
    }
    assert_contains(terminal_selected_row(console), text);
}

static void links_lead_from_a_person_to_an_event_and_esc_retraces_them(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    seed_user(vm->site, "anna@example.com", NULL, NULL);
    laptop_output(&laptop, "true");
    vm_await_sessions(vm, "status:closed", 1);
    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){vm->site->admin, WORDS("--screen", "users"), 140, .rows = 50});
    console_press(console, "j\r", "Users › " VM_OWNER);
    terminal_wait_for(console, "✓Agent ✓SSH");
    const char *const steps[][2] = {{"ThinkPad", "› mbp ─"},
                                    {"mbp → " VM_NAME, "› mbp › ses_"},
                                    {VM_NAME, "› " VM_NAME " ─"},
                                    {"vm.joined", "› vm.joined ─"}};
    for (size_t i = 0; i < COUNT(steps); i++) {
        go_down_to(console, steps[i][0], "Enter open");
        console_press(console, "\r", steps[i][1]);
    }
    for (size_t i = COUNT(steps); i-- > 0;) {
        terminal_type(console, ESC);
        WATCH_UNTIL(console, strstr(terminal_selected_row(console), steps[i][0]) &&
                                 !terminal_shows(console, steps[i][1]));
    }
    console_press(console, ESC, "▸ " VM_OWNER);
    console_quit(console);
}

static void
revoking_from_a_person_shows_their_laptops_and_offers_their_staff_certificate(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    struct caller *staff = seed_staff(site, "maria@example.com", "security", NULL);
    AUTO_TERMINAL struct terminal *console = open_overview(site->admin);
    console_press(console, "/maria@\r\r", "Search › maria@example.com");
    console_press(console, "R", "Which laptop?");
    terminal_wait_for(console, "They also hold staff certificates");
    terminal_wait_for(console, "SERIAL-2");
    go_down_to(console, "maria-air", "Enter revoke");
    console_press(console, "\r", "The owner also holds a staff certificate (security)");
    console_confirm_revoke(console, "maria-air");
    assert_string_equal(call_outcome(staff, "/v1/whoami", NULL), "ok");
    terminal_wait_for(console, "A revoke staff cert");
    console_press(console, "A", "Revoke maria@example.com?");
    console_press(console, "yes\r", "Revoked maria@example.com");
    assert_refused(staff, "/v1/whoami", NULL, "revoked", "revoked");

    console_press(console, "q", "R revoke one");
    console_press(console, "R", "Revoke maria-mbp?"); /* the only one left */
    console_press(console, CTRL_C, "Cancelled");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "maria-air");
}

static void a_person_is_held_suspended_and_restored_by_keys(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = open_overview(site->admin);
    console_press(console, "3/maria\r\r", "Users › maria@example.com");
    console_press(console, "H", "Hold 2 laptops?");
    console_press(console, "2\r", "Held 2 laptops");
    terminal_wait_for(console, "This laptop is on hold");
    console_press(console, "3/bob\rS", "Suspend bob@example.com?");
    console_press(console, "yes\r", "Suspended bob@example.com");
    assert_string_equal(laptops_that_are(site, "held"), "bob-xps maria-air maria-mbp");
    console_press(console, "t1h\r", "── Timeline");
    console_press(console, "qd", "Your access has been paused");
    console_press(console, "qUyes\r", "Restored bob@example.com");
    assert_string_equal(laptops_that_are(site, "held"), "maria-air maria-mbp");
    console_press(console, "2/air\rd", "maria-air was held");
    console_press(console, "/mbp\rd", "maria-mbp was held");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_overview_follows_events_and_each_line_opens_its_rows),
        SITE_TEST(keys_typed_ahead_on_the_opening_screen_revoke_only_a_sole_laptop),
        VM_TEST(links_lead_from_a_person_to_an_event_and_esc_retraces_them),
        SITE_TEST(revoking_from_a_person_shows_their_laptops_and_offers_their_staff_certificate),
        SITE_TEST(a_person_is_held_suspended_and_restored_by_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Each role gets live screens, and is offered only what it may do. */
#include "tests/support/console.h"

#include <string.h>

static void helpdesk_may_hold_but_is_not_offered_revoking_or_the_audit_log(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    AUTO_TERMINAL struct terminal *console =
        console_for(seed_staff(site, "desk@example.com", "helpdesk", NULL));
    terminal_wait_for(console, "desk@example.com (helpdesk)");
    terminal_wait_for(console, "H hold");
    assert_lacks(terminal_text(console), "R revoke");
    assert_lacks(terminal_text(console), "udit");
    device_change(site->admin, laptops.bob, "revoke");
    WATCH_UNTIL(console, strstr(terminal_row_with(console, "bob-xps"), "revoked"));

    console_press(console, ":devices ", "list  show  hold  release");
    console_press(console, CTRL_C "R", "may not revoke");
    console_press(console, ":audit list\r", "may not read the audit log");
    console_press(console, "H", "Hold anna-x1?");
    console_press(console, "yes\r", "Held anna-x1");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps");
}

static void a_manager_sees_their_own_team_live_and_nothing_else(void **state)
{
    struct site *site = *state;
    seed_user(site, "ours@example.com", NULL, "research");
    struct caller *manager = seed_staff(site, "boss@example.com", "manager", "research");
    AUTO_TERMINAL struct terminal *console = console_for(manager);
    console_press(console, "3", "ours@example.com");
    seed_user(site, "theirs@example.com", NULL, "sales");
    seed_user(site, "new@example.com", NULL, "research");
    terminal_wait_for(console, "new@example.com");
    console_press(console, "28:users show \t", "new@example.com  ours@example.com");
    console_press(console, CTRL_C, "q quit");
    console_quit(console);
    assert_lacks(terminal_bytes(console), "theirs");
    assert_lacks(terminal_bytes(console), "Devices");

    AUTO_TERMINAL struct terminal *refused =
        terminal_start((struct seat){manager, .arguments = WORDS("--screen", "devices")});
    assert_int_equal(terminal_wait_exit(refused), EXIT_REFUSED);
    assert_contains(terminal_errors(refused), "may not see devices");
}

/* The site owns the text. */
static const char *help_for(struct caller *caller)
{
    AUTO_TERMINAL struct terminal *console = console_open((struct seat){caller, .rows = 70});
    console_press(console, "?", "Commands");
    const char *help = site_text(caller->site, "%s", terminal_text(console));
    console_quit(console);
    return help;
}

static void help_lists_only_the_keys_that_a_role_can_use(void **state)
{
    static const char *const not_for_managers[] = {"pause the audit log", "behind an alert",
                                                   "unmark a laptop", "mark all", "revoke the"};
    const char *manager = help_for(seed_staff(*state, "boss@example.com", "manager", "research"));
    const char *security = help_for(seed_staff(*state, "oncall@example.com", "security", NULL));
    for (size_t i = 0; i < COUNT(not_for_managers); i++) {
        assert_lacks(manager, not_for_managers[i]);
        assert_contains(security, not_for_managers[i]);
    }
    assert_contains(manager, "in Spend: the month");
    assert_lacks(security, "in Spend");
}

static void read_only_offers_no_change_and_makes_none(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .arguments = WORDS("--read-only")});
    terminal_wait_for(console, "(admin, read-only)");
    assert_lacks(terminal_text(console), "R revoke");
    console_press(console, "Ryes\r", "revoke is not allowed with --read-only");
    console_press(console, ":devices hold bob-xps --yes\r", "hold is not allowed with --read-only");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "active"), "anna-x1 bob-xps maria-air maria-mbp");
}

static void an_unknown_screen_is_refused_before_the_terminal_is_touched(void **state)
{
    struct site *site = *state;
    AUTO_TERMINAL struct terminal *console =
        terminal_start((struct seat){site->admin, .arguments = WORDS("--screen", "nope")});
    assert_int_equal(terminal_wait_exit(console), EXIT_USAGE);
    assert_contains(terminal_errors(console), "The screens are: ");
    assert_string_equal(terminal_bytes(console), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(helpdesk_may_hold_but_is_not_offered_revoking_or_the_audit_log),
        SITE_TEST(a_manager_sees_their_own_team_live_and_nothing_else),
        SITE_TEST(help_lists_only_the_keys_that_a_role_can_use),
        SITE_TEST(read_only_offers_no_change_and_makes_none),
        SITE_TEST(an_unknown_screen_is_refused_before_the_terminal_is_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The `:` prompt. */
#include "tests/support/console.h"

static void a_line_is_edited_and_then_run(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, ":hold bb-xps wrong" CTRL_W, ":hold bb-xps\n");
    console_press(console, CTRL_A "devices " CTRL_E LEFT LEFT LEFT LEFT LEFT LEFT "o",
                  ":devices hold bob-xps\n");
    console_press(console, CTRL_E "--reason 'on the train'\r", "Hold bob-xps?");
    console_press(console, "yes\r", "Held bob-xps");
    assert_string_equal(rows_column(site, call_rows(site->admin, "devices", "bob"), "reason"),
                        "on the train");
    console_press(console, ":devices list status:held\r", "1 of 4");
    console_press(console, ":devices show maria\r", "no device has the id");
    console_press(console, ":frobnicate\r", "nknown command \"frobnicate\"");
    console_press(console, ":users add 'x\r", "quote is not closed");
    console_quit(console);
}

static void a_revoke_typed_in_one_burst_waits_for_its_dialog(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, ":devices revoke nobody\ryes\r", "nobody");
    terminal_wait_for(console, "✗");
    terminal_type(console, ":devices revoke SERIAL-3\ryes\r");
    console_await_revoke(console, "bob-xps");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps");
    console_quit(console);
}

static void history_lasts_across_runs_and_can_be_searched(void **state)
{
    struct site *site = *state;
    AUTO_TERMINAL struct terminal *earlier = console_for(site->admin);
    console_press(earlier, ":users add zoe@example.com\r", "Added zoe@example.com");
    console_press(earlier, ":whoami\r", "Roles");
    console_quit(earlier);

    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, ":draft" UP, ":whoami\n");
    console_press(console, UP, ":users add zoe@example.com\n");
    console_press(console, DOWN DOWN, ":draft\n");
    console_press(console, UP "-edited" UP, ":users add zoe@example.com\n");
    console_press(console, CTRL_C, "q quit");
    console_press(console, ":" UP, ":whoami\n");
    console_press(console, CTRL_C ":" CTRL_R "zoe", "users add zoe@example.com\n");
    console_press(console, CTRL_C, "q quit");
    console_press(console, ":" CTRL_R "#" BACKSPACE "nowhere", "nowhere");
    console_press(console, CTRL_C ":" CTRL_R "whx" BACKSPACE "o\r", "Roles");
    console_press(console, ":" CTRL_R "zoe" CTRL_E "-x", ":users add zoe@example.com-x\n");
    console_press(console, CTRL_C "q/" UP CTRL_R "abc", "/abc");
    console_press(console, "\r", "q quit");
    console_quit(console);
}

static void commands_and_names_are_completed_while_the_screen_keeps_updating(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    seed_device(site, "zoe@example.com", "Zoe's laptop", NULL);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, ":dev\t", "list  show  revoke  hold  release");
    console_press(console, "sh\tmar\t", ":devices show maria-\n");
    terminal_wait_for(console, "maria-air  maria-mbp");
    seed_events(site, "meanwhile", 1);
    terminal_wait_for(console, "meanwhile-000");
    console_press(console, "m\t", ":devices show maria-mbp\n");
    console_press(console, "\r", "── devices show");
    console_press(console, ":devices hold zo\t", "laptop");
    terminal_wait_for(console, "s laptop'\n");
    console_press(console, "--y\t\r", "Held Zoe's laptop");
    console_press(console, ":devices list stat\the\t", ":devices list status:held\n");
    console_press(console, "\r", "1 of 5");
    console_quit(console);
}

static void completion_never_makes_a_key_wait(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    site_pause(site);
    console_press(console, ":devices show b\tob", ":devices show bob\n");
    site_resume(site);
    console_press(console, "\t", ":devices show bob-xps\n");
    console_press(console, ESC, "q quit");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_line_is_edited_and_then_run),
        SITE_TEST(a_revoke_typed_in_one_burst_waits_for_its_dialog),
        SITE_TEST(history_lasts_across_runs_and_can_be_searched),
        SITE_TEST(commands_and_names_are_completed_while_the_screen_keeps_updating),
        SITE_TEST(completion_never_makes_a_key_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

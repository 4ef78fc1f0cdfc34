/* The console when the portal is not who it should be, or not there. */
#include "tests/support/console.h"
#include "tests/support/net/relay.h"

#include <signal.h>
#include <string.h>

static bool header_says(const struct terminal *console, const char *text)
{
    return strstr(terminal_row(console, 0), text) != NULL;
}

static void a_portal_with_the_wrong_certificate_is_refused(void **state)
{
    struct site *site = *state;
    struct site *impostor = site_new("");
    AUTO_TERMINAL struct terminal *console =
        terminal_start((struct seat){.caller = site_caller_via(site->admin, impostor->url)});
    assert_int_equal(terminal_wait_exit(console), EXIT_REFUSED);
    assert_contains(terminal_errors(console), "certificate");
    assert_string_equal(terminal_bytes(console), "");
    site_free(impostor);
}

static void keys_answer_while_the_portal_is_stalled_and_the_header_says_so(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    site_pause(site);
    console_press(console, "j", "▸ bob-xps");
    console_press(console, "/mbp", "/mbp");
    console_press(console, "\rRyes\r", "Nothing was done: the portal has not answered");
    WATCH_UNTIL(console, header_says(console, "stale since"));
    console_catch_up(console);
    site_resume(site);
    WATCH_UNTIL(console, header_says(console, "● live"));
    terminal_wait_for(console, "1 of 4");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

static void after_a_crash_the_tail_resumes_with_no_gap_and_no_repeat(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 120, .rows = 60});
    seed_events(site, "a", 3);
    terminal_wait_for(console, "a-002@");
    site_kill(site);
    WATCH_UNTIL(console, header_says(console, "reconnecting, stale since"));
    console_press(console, "j", "▸ bob-xps");

    /* Stopped, it is sure to miss these events as they happen. */
    terminal_signal(console, SIGSTOP);
    WATCH_UNTIL(console, terminal_is_stopped(console));
    site_start(site);
    seed_events(site, "b", 3);
    terminal_signal(console, SIGCONT);
    WATCH_UNTIL(console, header_says(console, "● live"));
    seed_events(site, "c", 1);
    terminal_wait_for(console, "c-000@");
    console_catch_up(console); /* redraws the strip from the top, so none of it is half moved */

    static const char *const expected[] = {"a-000@", "a-001@", "a-002@", "b-000@",
                                           "b-001@", "b-002@", "c-000@"};
    terminal_wait_for(console, "c-000@");
    const char *rest = terminal_text(console);
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_contains(rest, expected[i]);
        rest = strchr(strstr(rest, expected[i]), '\n');
        assert_lacks(rest, expected[i]);
    }
    console_quit(console);
}

static void a_lost_reply_to_a_revoke_is_found_out(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    struct relay *relay = relay_start(site->port);
    AUTO_TERMINAL struct terminal *console =
        console_for(site_caller_via(site->admin, relay_url(relay)));
    console_press(console, "R", "The owner has no other laptop");
    relay_swallow_replies(relay);
    terminal_type(console, "yes\r");
    WATCH_UNTIL(console, strcmp(device_status(laptops.anna), "revoked") == 0);
    relay_cut(relay);
    console_await_revoke(console, "anna-x1");
    assert_int_equal(call_count(site->admin, "events", "type:device.revoked"), 1);
    console_quit(console);
    relay_stop(relay);
}

static void quitting_right_after_confirming_still_reports_the_outcome(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R", "Revoke anna-x1?");
    terminal_type(console, "yes\r" CTRL_C);
    assert_int_equal(terminal_wait_exit(console), EXIT_DONE);
    assert_contains(terminal_text(console), "Revoked anna-x1");
    assert_true(terminal_is_restored(console));
    assert_string_equal(laptops_that_are(site, "revoked"), "anna-x1");
}

static void quitting_before_a_stalled_portal_answers_does_not_guess(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R", "The owner has no other laptop");
    site_pause(site);
    terminal_type(console, "yes\r" CTRL_C);
    assert_int_equal(terminal_wait_exit(console), EXIT_UNREACHABLE);
    assert_contains(terminal_errors(console), "Revoking anna-x1: outcome unknown");
    assert_lacks(terminal_bytes(console), "Revoked anna-x1");
}

static void quitting_before_a_typed_revoke_was_sent_says_that_it_failed(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *mistyped = console_for(site->admin);
    site_pause(site);
    terminal_type(mistyped, ":devices revoke bob-xsp --yes\r" CTRL_C);
    WATCH_UNTIL(mistyped, terminal_is_restored(mistyped));
    site_resume(site);
    assert_int_equal(terminal_wait_exit(mistyped), EXIT_NOT_FOUND);
    assert_contains(terminal_errors(mistyped), "devices revoke failed: no device has");

    AUTO_TERMINAL struct terminal *stalled = console_for(site->admin);
    site_pause(site);
    terminal_type(stalled, ":devices revoke bob-xps --yes\r" CTRL_C);
    assert_int_equal(terminal_wait_exit(stalled), EXIT_UNREACHABLE);
    assert_contains(terminal_errors(stalled), "devices revoke failed: the portal had not answered");
    site_resume(site);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_portal_with_the_wrong_certificate_is_refused),
        SITE_TEST(keys_answer_while_the_portal_is_stalled_and_the_header_says_so),
        SITE_TEST(after_a_crash_the_tail_resumes_with_no_gap_and_no_repeat),
        SITE_TEST(a_lost_reply_to_a_revoke_is_found_out),
        SITE_TEST(quitting_right_after_confirming_still_reports_the_outcome),
        SITE_TEST(quitting_before_a_stalled_portal_answers_does_not_guess),
        SITE_TEST(quitting_before_a_typed_revoke_was_sent_says_that_it_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

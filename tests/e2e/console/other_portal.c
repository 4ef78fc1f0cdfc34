/* The real console against a portal that serves only what docs/console.md asks for. */
#include "base/file.h"
#include "tests/support/console.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define OTHER_TEST(test, unserved)                                                                 \
    cmocka_unit_test_prestate_setup_teardown(test, start_other, stop_other, (void *)(unserved))

struct other {
    struct process node;
    struct strlist environment;
};

static void make_certificate(const char *name)
{
    AUTO_FREE char *cert = xasprintf("%s/%s.pem", test_folder(), name);
    AUTO_FREE char *key = xasprintf("%s/%s.key", test_folder(), name);
    AUTO_FREE char *subject = xasprintf("/CN=%s", name);
    AUTO_PROCESS struct process openssl =
        RUN("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-subj", subject, "-addext", "subjectAltName=IP:127.0.0.1", "-days", "90",
            "-out", cert, "-keyout", key);
    assert_int_equal(openssl.exit_code, 0);
}

static int start_other(void **state)
{
    make_certificate("server");
    make_certificate("client");
    struct other *other = xcalloc(1, sizeof *other);
    other->node = process_start((struct launch){
        .argv = WORDS("node", "tests/other-portal/minimal.mjs", test_folder(), *state)});
    process_wait_for(&other->node, " is ready\n");
    const char *url = other->node.out;
    struct strlist *variables = &other->environment;
    strlist_own(variables, xasprintf("SANDBOX_ADMIN_PORTAL=%.*s", (int)strcspn(url, " "), url));
    strlist_own(variables, xasprintf("SANDBOX_ADMIN_CA=%s/server.pem", test_folder()));
    strlist_own(variables, xasprintf("SANDBOX_ADMIN_CERT=%s/client.pem", test_folder()));
    strlist_own(variables, xasprintf("SANDBOX_ADMIN_KEY=%s/client.key", test_folder()));
    *state = other;
    return 0;
}

static int stop_other(void **state)
{
    struct other *other = *state;
    process_free(&other->node);
    strlist_free(&other->environment);
    free(other);
    return 0;
}

static const char *const *environment_of(const struct other *other)
{
    return (const char *const *)other->environment.items;
}

static struct terminal *open_on(const struct other *other, const char *screen)
{
    return terminal_start((struct seat){.arguments = WORDS("--screen", screen),
                                        .columns = 80,
                                        .rows = 24,
                                        .environment = environment_of(other)});
}

static struct process start_command(const struct other *other, const char *const *argv)
{
    return process_start((struct launch){argv, .environment = environment_of(other)});
}

static void expect_command(const struct other *other, const char *const *argv, int exit_code,
                           const char *words)
{
    AUTO_PROCESS struct process admin = start_command(other, argv);
    assert_int_equal(process_wait(&admin), exit_code);
    assert_contains(exit_code ? admin.err : admin.out, words);
}

static void five_routes_are_enough_to_find_revoke_and_watch(void **state)
{
    const struct other *other = *state;
    AUTO_PROCESS struct process tail =
        start_command(other, WORDS("sandbox-admin", "audit", "tail", "--after", "0", "-o", "json"));
    AUTO_TERMINAL struct terminal *console = open_on(other, "devices");
    terminal_wait_for(console, "oncall@example.com (security)");
    terminal_wait_for(console, "● live");
    terminal_wait_for(console, "3 devices");
    console_press(console, "/maria-mbp\rR", "Revoke maria-mbp?");
    terminal_wait_for(console, "The owner's other laptops");
    assert_lacks(terminal_text(console), " ago");
    console_confirm_revoke(console, "maria-mbp");
    terminal_wait_for(console, "device.revoked");
    console_press(console, ESC, "3 devices");

    expect_command(other, WORDS("sandbox-admin", "devices", "revoke", "S1", "--yes"), EXIT_DONE,
                   "Revoked anna-x1");
    WATCH_UNTIL(console, strstr(terminal_row_with(console, "anna@example.com"), "revoked"));
    console_quit(console);
    expect_command(other, WORDS("sandbox-admin", "devices", "list", "status:active", "-o", "csv"),
                   EXIT_DONE, "\nd2,maria-air,maria@example.com");
    process_wait_for(&tail, "\"seq\":3");
    assert_contains(tail.out, "\"target\":\"maria-mbp\"");
    assert_false(process_has_ended(&tail));
}

static void what_is_not_served_is_named_and_the_rest_goes_on(void **state)
{
    static const char *const tabs[][2] = {{"3", "users"},       {"4", "vms"},    {"5", "sessions"},
                                          {"6", "enrollments"}, {"8", "events"}, {"1", "overview"}};
    const struct other *other = *state;
    AUTO_TERMINAL struct terminal *console = open_on(other, "overview");
    terminal_wait_for(console, "this portal does not serve /v1/overview");
    for (size_t i = 0; i < COUNT(tabs); i++) {
        AUTO_FREE char *words = xasprintf("this portal does not serve /v1/%s", tabs[i][1]);
        console_press(console, tabs[i][0], words);
    }
    console_press(console, "2", "3 devices");
    console_press(console, "\r", "does not serve /v1/sessions");
    terminal_wait_for(console, "S1");
    assert_lacks(terminal_text(console), " ago");
    console_press(console, "qH", "Hold anna-x1?");
    console_press(console, "yes\r", "/v1/devices/hold");
    terminal_type(console, ESC);
    terminal_wait_gone(console, "FAILED");
    console_press(console, "/seen:>7d", "this portal cannot filter by");
    console_press(console, CTRL_C, "q quit");
    console_quit(console);
    expect_command(other, WORDS("sandbox-admin", "vms", "list"), EXIT_NOT_FOUND,
                   "this portal does not serve /v1/vms\n");
    expect_command(other, WORDS("sandbox-admin", "devices", "revoke", "nobody", "--yes"),
                   EXIT_NOT_FOUND, "no laptop is called nobody");
}

/* The revoked row leaves the filter, and this portal does not put it back as ours would. */
static void with_no_stream_the_console_says_so_and_still_revokes(void **state)
{
    const struct other *other = *state;
    AUTO_TERMINAL struct terminal *console = open_on(other, "devices");
    terminal_wait_for(console, "not live");
    console_press(console, "/status:active mbp\rR", "Revoke maria-mbp?");
    console_confirm_revoke(console, "maria-mbp");
    terminal_wait_for(console, "selected row no longer matches");
    assert_lacks(terminal_text(console), "stale");
    console_quit(console);
    expect_command(other, WORDS("sandbox-admin", "audit", "tail"), EXIT_NOT_FOUND,
                   "does not serve /v1/events/stream");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OTHER_TEST(five_routes_are_enough_to_find_revoke_and_watch, NULL),
        OTHER_TEST(what_is_not_served_is_named_and_the_rest_goes_on, NULL),
        OTHER_TEST(with_no_stream_the_console_says_so_and_still_revokes, "/v1/events/stream"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

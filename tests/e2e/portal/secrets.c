/* No secret reaches a log, the store, the screen or the console's history. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/files.h"
#include "tests/support/net/socket.h"

#include <unistd.h>

#define MARIA "maria@example.com"
#define SECRET "s3cr3tv4lu3"

/* In the portal's log, in the store's files, or in a child's home. */
static void assert_nowhere(struct site *site, const char *secret)
{
    AUTO_FREE char *home = process_home();
    AUTO_PROCESS struct process search =
        RUN("grep", "-rlF", "--exclude=portal.conf", "-e", secret, site->portal_folder, home);
    assert_string_equal(search.out, "");
    assert_int_equal(search.exit_code, 1);
    process_has_ended(&site->portal);
    assert_lacks(site->portal.err, secret);
}

static struct terminal *enroll_on_a_terminal(struct site *site, const char *code)
{
    AUTO_FREE char *program = process_path("sandbox-connect");
    struct terminal *terminal = terminal_start(
        (struct seat){.program = program,
                      .arguments = WORDS("enroll", "--portal", site->url, "--ca", site->ca_path,
                                         "--name", "mbp", "--invite", "-")});
    terminal_wait_for(terminal, "Enter the invite:");
    terminal_type(terminal, site_text(site, "%s\r", code));
    return terminal;
}

static void an_invite_is_typed_unseen_and_kept_nowhere(void **state)
{
    struct site *site = *state;
    const char *code = seed_invite(site, MARIA);
    AUTO_TERMINAL struct terminal *first = enroll_on_a_terminal(site, code);
    assert_int_equal(terminal_wait_exit(first), EXIT_DONE);
    assert_lacks(terminal_bytes(first), code);

    AUTO_TERMINAL struct terminal *second = enroll_on_a_terminal(site, code);
    assert_int_equal(terminal_wait_exit(second), EXIT_REFUSED);
    assert_lacks(terminal_errors(second), code);
    assert_nowhere(site, code);
}

static void a_printed_command_names_the_safer_way(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    AUTO_PROCESS struct process invite =
        admin_start(site->admin, WORDS("sandbox-admin", "users", "invite", MARIA));
    process_wait_for(&invite, "With --invite -");
    AUTO_PROCESS struct process vm =
        admin_start(site->admin, WORDS("sandbox-admin", "vms", "add", "box", "--user", MARIA,
                                       "--address", "127.0.0.1:22"));
    process_wait_for(&vm, "With --token -");
}

static void a_join_token_is_kept_nowhere(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    const json_t *vm =
        ADMIN_JSON(site->admin, "vms", "add", "box", "--user", MARIA, "--address", "127.0.0.1:22");
    assert_nowhere(site, json_text(vm, "token"));
}

static void a_line_that_the_console_refuses_is_recalled_but_not_saved(void **state)
{
    struct site *site = *state;
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, ":sandbox-connect enroll --invite " SECRET "\r", "nknown option");
    console_press(console, ":" SECRET "\r", "nknown command");
    console_press(console, ":whoami\r", "Roles");
    console_press(console, ":" UP UP, ":" SECRET "\n");
    console_press(console, CTRL_C, "Esc back");
    console_quit(console);
    assert_nowhere(site, SECRET);
}

static void a_webhook_that_fails_is_logged_without_its_address(UNUSED void **state)
{
    uint16_t port = 0;
    const int reservation = socket_reserve(&port);
    AUTO_FREE char *settings = xasprintf("webhook_url = http://127.0.0.1:%u/" SECRET, port);
    struct site *site = site_new(settings);
    device_change(site->admin, seed_device(site, MARIA, "mbp", NULL), "revoke");
    process_wait_for(&site->portal, "the webhook cannot be reached");
    assert_nowhere(site, SECRET);
    site_free(site);
    close(reservation);
}

static void a_mistake_in_the_settings_is_reported_without_its_secret(void **state)
{
    static const char *const cases[][2] = {
        {"oidc_client_secret " SECRET "==", "portal.conf:1: this is not a setting"},
        {"oidc_secret = " SECRET, "unknown key"},
        {"webhook_url = ftp://chat.test/" SECRET, "not an https URL"},
        {"webhook_url_file = https://chat.test/" SECRET, "webhook_url_file holds an address"},
        {"url = https://me:" SECRET "@portal.test", "...@portal.test"},
    };
    struct site *site = *state;
    site_stop(site);
    for (size_t i = 0; i < COUNT(cases); i++) {
        file_with(site, "portal/portal.conf", cases[i][0]);
        AUTO_PROCESS struct process portal =
            RUN("sandbox-portal", "serve", "--dir", site->portal_folder, "--listen", "127.0.0.1:0");
        assert_contains(portal.err, cases[i][1]);
        assert_lacks(portal.err, SECRET);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_invite_is_typed_unseen_and_kept_nowhere),
        SITE_TEST(a_printed_command_names_the_safer_way),
        SITE_TEST(a_join_token_is_kept_nowhere),
        SITE_TEST(a_line_that_the_console_refuses_is_recalled_but_not_saved),
        cmocka_unit_test(a_webhook_that_fails_is_logged_without_its_address),
        SITE_TEST(a_mistake_in_the_settings_is_reported_without_its_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

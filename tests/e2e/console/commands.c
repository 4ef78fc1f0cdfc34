/* What commands do, and what they exit with. */
#include "base/file.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"

#include <string.h>

static void each_kind_of_failure_has_its_own_exit_code(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    struct caller *root = site->admin;
    struct caller *auditor = seed_staff(site, "audit@example.com", "auditor", NULL);
    assert_contains(ADMIN(root, "--help"), "devices revoke");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, root, "users", "add", "bob@example.com"),
                    "bob@example.com");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, root, "devices"), "needs a verb");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, root, "devices", "show"), "needs an argument");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, root, "whoami", "-o", "xml"), "not an output format");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, root, "devices", "list", "status:lost"), "held");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, root, "--screen", "devices"), "needs a terminal");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, site->stranger, "whoami"), "certificate");
    ADMIN_EXITS(EXIT_REFUSED, laptops.bob, "devices", "list");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, auditor, "devices", "hold", "bob-xps", "--yes"),
                    "may not");
    assert_contains(
        ADMIN_EXITS(EXIT_REFUSED, root, "--read-only", "devices", "hold", "bob-xps", "--yes"),
        "--read-only");
    assert_contains(ADMIN_EXITS(EXIT_NOT_FOUND, root, "devices", "show", "nothing"), "nothing");
    assert_string_equal(laptops_that_are(site, "held"), "");
    site_stop(site);
    ADMIN_EXITS(EXIT_UNREACHABLE, root, "devices", "list", "-o", "json");
    ADMIN_EXITS(EXIT_UNREACHABLE, root, "audit", "tail");
}

static void a_revoke_asks_on_a_terminal_and_refuses_to_guess_without_one(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "devices", "revoke", "bob-xps"), "--yes");
    static const char *const answers[] = {"y\n", "\004", "yes\n"};
    for (size_t i = 0; i < COUNT(answers); i++) {
        assert_string_equal(laptops_that_are(site, "revoked"), "");
        AUTO_TERMINAL struct terminal *shell = terminal_start(
            (struct seat){site->admin, .arguments = WORDS("devices", "revoke", "bob-xps")});
        WATCH_UNTIL(shell, strstr(terminal_errors(shell), "Type yes to revoke"));
        assert_contains(terminal_errors(shell), "SERIAL-3");
        terminal_type(shell, answers[i]);
        assert_int_equal(terminal_wait_exit(shell),
                         i + 1 < COUNT(answers) ? EXIT_FAILED : EXIT_DONE);
    }
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps");
}

static void all_targets_resolve_before_anything_changes(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    struct caller *root = site->admin;
    const struct caller *twin = seed_device(site, "robert@example.com", "bob-xps", NULL);
    ADMIN_EXITS(EXIT_NOT_FOUND, root, "devices", "revoke", "anna-x1", "nothing", "--yes");
    const char *refusal =
        ADMIN_EXITS(EXIT_NOT_FOUND, root, "devices", "revoke", "anna-x1", "bob-xps", "--yes");
    assert_contains(refusal, laptops.bob->id);
    assert_contains(refusal, twin->id);
    assert_string_equal(laptops_that_are(site, "revoked"), "");

    assert_contains(ADMIN(root, "devices", "revoke", "anna-x1", twin->id, "SERIAL-1", "--yes",
                          "--reason", "theft"),
                    "Revoked 3 laptops");
    assert_int_equal(call_count(root, "devices", "status:revoked reason:=theft"), 3);
    assert_string_equal(device_status(laptops.bob), "active");
    assert_contains(ADMIN(root, "devices", "revoke", "anna-x1", "--yes"), "Already revoked");
}

static void the_line_that_an_invite_prints_enrolls_a_laptop(void **state)
{
    struct site *site = *state;
    ADMIN(site->admin, "users", "add", "new@example.com");
    const char *line = ADMIN(site->admin, "users", "invite", "new@example.com");
    assert_contains(line, "--fingerprint sha256:");
    AUTO_FREE char *folder = process_path("sandbox-connect");
    *strrchr(folder, '/') = '\0';
    AUTO_PROCESS struct process pasted =
        RUN("sh", "-c", site_text(site, "PATH=$0:$PATH; %s", line), folder);
    assert_contains(pasted.out, "This laptop is enrolled.");
    assert_int_equal(pasted.exit_code, EXIT_DONE);
    assert_int_equal(call_count(site->admin, "devices", "owner:=new@example.com status:active"), 1);
}

static void a_new_admin_makes_a_request_has_it_signed_and_signs_in(void **state)
{
    struct site *site = *state;
    const char *key = site_path(site, "key.pem");
    const char *csr = site_path(site, "request.pem");
    const char *cert = site_path(site, "cert.pem");
    ADMIN(site->stranger, "admins", "request", "--key", key, "--csr", csr);
    const char *signed_pem = ADMIN(site->admin, "admins", "add", "oncall@example.com", "--role",
                                   "security", "--csr", csr);
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(cert, signed_pem, FILE_PUBLIC, &err), &err);

    const json_t *me = ADMIN_JSON(site->stranger, "whoami", "--cert", cert, "--key", key);
    assert_string_equal(json_text(me, "email"), "oncall@example.com");
    assert_made(json_display(json_object_get(me, "roles")), "security");
}

static void flags_outrank_the_environment(void **state)
{
    struct site *site = *state;
    const struct caller *desk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    const struct launch launch = {
        WORDS("sandbox-admin", "--portal", site->url, "--ca", site->ca_path, "whoami", "--cert",
              desk->cert_path, "--key", desk->key_path),
        .environment = WORDS("SANDBOX_ADMIN_PORTAL=not an address", "SANDBOX_ADMIN_CA=missing",
                             site_text(site, "SANDBOX_ADMIN_CERT=%s", site->admin->cert_path),
                             site_text(site, "SANDBOX_ADMIN_KEY=%s", site->admin->key_path))};
    AUTO_PROCESS struct process whoami = process_run(launch);
    assert_contains(whoami.out, "desk@example.com");
    assert_int_equal(whoami.exit_code, EXIT_DONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(each_kind_of_failure_has_its_own_exit_code),
        SITE_TEST(a_revoke_asks_on_a_terminal_and_refuses_to_guess_without_one),
        SITE_TEST(all_targets_resolve_before_anything_changes),
        SITE_TEST(the_line_that_an_invite_prints_enrolls_a_laptop),
        SITE_TEST(a_new_admin_makes_a_request_has_it_signed_and_signs_in),
        SITE_TEST(flags_outrank_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

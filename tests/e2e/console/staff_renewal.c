/* Staff certificates renew as they are used, and no way of holding one loses it. */
#include "base/file.h"
#include "tests/support/calls.h"
#include "tests/support/console.h"
#include "tests/support/pkcs11.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#include <sys/stat.h>
#include <unistd.h>

#define KEPT_ASIDE "was left as it is, so the new one is kept in"

static int64_t renewals(struct site *site)
{
    return call_count(site->admin, "events", "type:admin.renewed");
}

static void use_renews_a_certificate_once_it_is_a_month_old(void **state)
{
    struct site *site = *state;
    ADMIN(staff_aged(site, 29), "users", "list");
    const struct caller *aged = staff_aged(site, 31);
    ADMIN(aged, "users", "list", "--read-only");
    ADMIN(aged, "whoami", "--read-only");
    ADMIN(aged, "doctor");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, aged, "admins", "renew", "--read-only"), "read-only");
    assert_int_equal(renewals(site), 0);

    assert_true(json_is_array(ADMIN_JSON(aged, "users", "list")));
    assert_int_equal(staff_days_left(site, aged->cert_path), 90);
    ADMIN(aged, "users", "list");
    assert_int_equal(renewals(site), 1);
    assert_contains(ADMIN(aged, "admins", "renew"), "Renewed your certificate in");
    assert_int_equal(renewals(site), 2);
}

static void whoami_gives_the_new_date(void **state)
{
    const json_t *me = ADMIN_JSON(staff_aged(*state, 80), "whoami");
    assert_true(json_time(me, "cert_expires") > clock_now() + 89 * DAY);
    assert_int_equal(renewals(*state), 1);
}

static void a_combined_file_keeps_its_key_its_mode_and_its_link(void **state)
{
    struct site *site = *state;
    const struct identity *aged = &staff_aged(site, 80)->identity;
    const char *rest = site_text(site, "# mine\n%s%s", aged->key, aged->authorities);
    const char *path = staff_write(site, "both.pem", site_text(site, "%s%s", aged->cert, rest));
    const char *link = site_path(site, "link.pem");
    assert_true(chmod(path, 0640) == 0 && symlink(path, link) == 0);

    assert_contains(SAYS(site, 0, AT(site), "--cert", link, "users", "list"), "Renewed");
    assert_int_equal(staff_days_left(site, path), 90);
    assert_contains(staff_read(site, path), site_text(site, "-----\n%s", rest));
    struct stat status;
    assert_true(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0640);
}

static void expect_kept_aside(struct site *site, const char *const *environment,
                              const char *const *argv)
{
    const int64_t before = renewals(site);
    assert_contains(staff_run(site, environment, 0, argv), KEPT_ASIDE);
    const char *again = staff_run(site, environment, 0, argv);
    assert_contains(again, "ends in 90 days");
    assert_int_equal(renewals(site), before + 1);
    AUTO_FREE char *home = process_home();
    folder_remove(home);
}

static void what_cannot_be_rewritten_is_left_alone_and_still_renewed(void **state)
{
    struct site *site = *state;
    const struct caller *aged = staff_aged(site, 80);
    assert_int_equal(chmod(aged->cert_path, 0400), 0);
    expect_kept_aside(site, admin_settings(aged).variables, WORDS("sandbox-admin", "whoami"));
    assert_int_equal(staff_days_left(site, aged->cert_path), 10);

    expect_kept_aside(
        site, NULL,
        WORDS("sandbox-admin", AT(site), "--cert", staff_pkcs12(aged, "", NULL), "whoami"));
    const struct soft_token token = soft_token_new(aged);
    expect_kept_aside(site, token.environment,
                      WORDS("sandbox-admin", AT(site), "--cert", TOKEN_URI, "--passphrase-file",
                            token.pin_file, "whoami"));
}

static void with_nowhere_to_keep_it_the_portal_is_not_asked(void **state)
{
    struct site *site = *state;
    const char *archive = staff_pkcs12(staff_aged(site, 80), "", NULL);
    const char *const *no_state = WORDS(site_text(site, "XDG_STATE_HOME=%s", site->ca_path));
    const char *said = SAYS_IN(site, no_state, 0, AT(site), "--cert", archive, "whoami");
    assert_contains(said, SITE_ADMIN);
    assert_contains(said, "warning: your certificate was not renewed");
    assert_int_equal(renewals(site), 0);
}

static void an_expired_or_revoked_certificate_does_not_renew(void **state)
{
    struct site *site = *state;
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, staff_aged(site, 91), "admins", "renew"), "expired");
    const struct caller *kim = seed_staff(site, "kim@example.com", "auditor", NULL);
    ADMIN(kim, "admins", "renew");
    ADMIN(site->admin, "admins", "revoke", kim->id, "--yes");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, kim, "admins", "renew"), "revoked");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, kim, "whoami"), "revoked");
}

static void a_console_renews_after_its_first_rows_and_outlives_the_old_certificate(void **state)
{
    struct site *site = *state;
    const int64_t end = clock_now() + 10 * SECOND;
    const struct caller *aged = seed_redated(site->admin, end - 90 * DAY, end);
    AUTO_TERMINAL struct terminal *console = console_for(aged);
    WATCH_UNTIL(console, renewals(site) == 1);
    WATCH_UNTIL(console, clock_now() > end);
    seed_user(site, "late@example.com", NULL, NULL);
    terminal_wait_for(console, "late@example.com");
    terminal_wait_for(console, "● live");
    console_quit(console);
}

static void the_headers_warning_goes_once_the_certificate_is_renewed(void **state)
{
    struct site *site = *state;
    const struct caller *aged = staff_aged(site, 80);
    AUTO_TERMINAL struct terminal *looking =
        console_start((struct seat){aged, .arguments = WORDS("--read-only")});
    AUTO_TERMINAL struct terminal *working = console_for(aged);
    WATCH_UNTIL(working, staff_days_left(site, aged->cert_path) == 90);
    terminal_wait_gone(working, "cert ends in");

    /* It started first, so it would have renewed first. */
    terminal_wait_for(looking, "admin.renewed");
    terminal_wait_for(looking, "cert ends in 9d");
    assert_int_equal(renewals(site), 1);
    console_quit(looking);
    console_quit(working);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(use_renews_a_certificate_once_it_is_a_month_old),
        SITE_TEST(whoami_gives_the_new_date),
        SITE_TEST(a_combined_file_keeps_its_key_its_mode_and_its_link),
        SITE_TEST(what_cannot_be_rewritten_is_left_alone_and_still_renewed),
        SITE_TEST(with_nowhere_to_keep_it_the_portal_is_not_asked),
        SITE_TEST(an_expired_or_revoked_certificate_does_not_renew),
        SITE_TEST(the_headers_warning_goes_once_the_certificate_is_renewed),
        SITE_TEST(a_console_renews_after_its_first_rows_and_outlives_the_old_certificate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

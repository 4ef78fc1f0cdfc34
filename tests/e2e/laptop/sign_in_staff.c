/* Collecting a role with `sandbox-admin login`, at a real provider. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/calls.h"
#include "tests/support/seed.h"
#include "tests/support/sign_in.h"
#include "tests/support/staff.h"

#define KIM "kim@example.com"
#define LOGIN(...) WORDS("sandbox-admin", "login", "--no-browser", __VA_ARGS__)

static json_t *grant(struct site *site, const char *email, const char *role)
{
    return ADMIN_JSON(site->admin, "admins", "add", email, "--role", role);
}

static void log_in(struct world *world, const char *email, const char *const *argv, int exit_code,
                   const char *words)
{
    AUTO_LAPTOP_RUN struct laptop_run run = sign_in_begin(world, argv);
    assert_contains(browse(world, run.reference, run.url, email, NULL).page, words);
    assert_int_equal(process_wait(&run.process), exit_code);
    assert_contains(exit_code ? run.process.err : run.process.out, words);
}

static const char *own_file(struct site *site)
{
    const json_t *rows = admin_parse(site->admin, SAYS(site, 0, "context", "list", "-o", "json"));
    return json_text(json_array_get(rows, 0), "cert");
}

static void a_grant_is_collected_once_with_the_command_that_was_sent(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    log_in(world, KIM, LOGIN(AT(site)), EXIT_REFUSED, "role has been granted to " KIM);
    grant(site, KIM, "admin");
    const json_t *granted = grant(site, "Kim@Example.com", "security");
    assert_string_equal(json_text(granted, "status"), "pending");
    log_in(world, MARIA, LOGIN(AT(site)), EXIT_REFUSED, "role has been granted to " MARIA);

    AUTO_STRLIST struct strlist command = {0};
    strlist_split(&command, json_text(granted, "command"), " ");
    strlist_add(&command, "--no-browser");
    log_in(world, KIM, (const char *const *)command.items, 0, "Logged in as " KIM " (security)");
    assert_contains(SAYS(site, 0, "whoami"), json_text(granted, "id"));
    assert_lacks(SAYS(site, 0, "doctor"), "skipped");
    assert_int_equal(staff_days_left(site, own_file(site)), 90);
    assert_int_equal(call_count(site->admin, "events", "type:admin.signed_in " KIM), 1);
    assert_int_equal(call_count(site->admin, "devices", ""), 0);

    /* Whoever has only the password gets nothing. */
    log_in(world, KIM, LOGIN(AT(site), "--context", "thief"), EXIT_REFUSED, "its key is not here");
    assert_contains(
        SAYS(site, EXIT_FAILED, "login", "--context", "127.0.0.1", "--portal", "localhost:1"),
        "is for another portal");
}

static void expiry_is_mended_by_logging_in_and_a_revoke_is_not(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const char *id = json_text(grant(site, KIM, "auditor"), "id");
    log_in(world, KIM, LOGIN(AT(site)), 0, "Logged in");

    AUTO_ERROR struct error err = {0};
    const char *first = own_file(site);
    const char *pem = staff_read(site, first);
    const struct identity *old =
        &seed_redated(site_caller(site, pem, pem), clock_now() - 91 * DAY, clock_now() - DAY)
             ->identity;
    assert_done(file_write(first, site_text(site, "%s%s", old->cert, old->key), FILE_PRIVATE, &err),
                &err);
    assert_contains(SAYS(site, EXIT_REFUSED, "whoami"), "Run 'sandbox-admin login'");
    log_in(world, MARIA, LOGIN(NULL), EXIT_REFUSED, "role has been granted to " MARIA);
    log_in(world, KIM, LOGIN(NULL), 0, "Logged in");
    assert_contains(SAYS(site, 0, "whoami"), id);
    assert_false(file_exists(first));

    grant(site, KIM, "admin");
    ADMIN(site->admin, "admins", "revoke", id, "--yes");
    log_in(world, KIM, LOGIN(NULL), EXIT_REFUSED, "has been revoked");
    assert_int_equal(call_count(site->admin, "admins", KIM " !status:revoked"), 0);
    grant(site, KIM, "helpdesk");
    log_in(world, KIM, LOGIN(NULL), 0, "(helpdesk)");
}

static void a_grant_does_not_outlast_a_lost_laptop_or_a_suspension(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct caller *laptop = laptop_sign_in(world, "maria-mbp", NULL, MARIA);
    grant(site, MARIA, "admin");
    device_change(site->admin, laptop, "revoke");
    log_in(world, MARIA, LOGIN(AT(site)), EXIT_REFUSED, "has been revoked or held since");

    grant(site, MARIA, "admin");
    ADMIN(site->admin, "users", "suspend", MARIA, "--yes");
    log_in(world, MARIA, LOGIN(AT(site)), EXIT_REFUSED, "suspended");
    assert_contains(
        ADMIN_EXITS(EXIT_FAILED, site->admin, "admins", "add", MARIA, "--role", "admin"),
        "suspended");
    ADMIN(site->admin, "users", "restore", MARIA);
    log_in(world, MARIA, LOGIN(AT(site)), EXIT_REFUSED, "has been revoked");
}

static void a_grant_is_no_admin_and_lapses(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    grant(site, KIM, "admin");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "admins", "revoke", SITE_ADMIN, "--yes"),
                    "is the last admin");
    WAIT_UNTIL(call_count(site->admin, "admins", "status:expired") == 1);
    log_in(world, KIM, LOGIN(AT(site)), EXIT_REFUSED, "was not collected in time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_grant_is_collected_once_with_the_command_that_was_sent),
        WORLD_TEST(expiry_is_mended_by_logging_in_and_a_revoke_is_not),
        WORLD_TEST(a_grant_does_not_outlast_a_lost_laptop_or_a_suspension),
        WORLD_TEST_WITH(a_grant_is_no_admin_and_lapses, "invite_life = 1s"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

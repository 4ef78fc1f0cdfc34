/* Named portals, and what outranks them. */
#include "base/file.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#define KIM "kim@example.com"

static const char *add(const struct caller *caller, const char *name)
{
    return SAYS(caller->site, 0, "context", "add", name, AT(caller->site), "--cert",
                caller->cert_path, "--key", caller->key_path);
}

static void a_first_run_says_what_to_do_next(void **state)
{
    struct site *site = *state;
    const char *const said[] = {staff_run(site, NULL, EXIT_USAGE, WORDS("sandbox-admin")),
                                SAYS(site, EXIT_USAGE, "devices", "list")};
    for (size_t i = 0; i < COUNT(said); i++) {
        assert_contains(said[i], "sandbox-admin demo");
        assert_contains(said[i], "sandbox-admin login");
        assert_contains(said[i], "sandbox-admin context add");
    }
    assert_contains(SAYS(site, 0, "context", "list"), "There are none");
    assert_contains(SAYS(site, EXIT_USAGE, "login"), "the command that your admin sent");
    assert_contains(SAYS(site, EXIT_REFUSED, "login", AT(site), "--no-browser"), "admins request");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "admins", "add", KIM, "--role", "admin"),
                    "no identity provider");
}

static void the_first_context_is_used_until_another_is_chosen(void **state)
{
    struct site *prod = *state;
    struct site *staging = site_new("");
    assert_contains(add(prod->admin, "prod"), "which is in use");
    assert_contains(add(staging->admin, "staging"), "context use staging");
    assert_contains(SAYS(prod, 0, "whoami"), prod->url);
    assert_contains(SAYS(prod, 0, "whoami", "--context", "staging"), staging->url);
    assert_contains(SAYS_IN(prod, WORDS("SANDBOX_ADMIN_CONTEXT=staging"), 0, "whoami"),
                    staging->url);
    SAYS(prod, 0, "context", "use", "staging");
    assert_contains(SAYS(prod, 0, "whoami"), staging->url);
    assert_contains(SAYS(prod, 0, "context", "list"),
                    site_text(prod, "%s  (in use)", staging->url));
    assert_contains(SAYS(prod, 0, "context", "list", "-o", "csv"), "\nfalse,prod,");
    assert_contains(SAYS(prod, EXIT_NOT_FOUND, "context", "use", "test"), "prod, staging");
    site_free(staging);
}

static void flags_outrank_the_environment_which_outranks_a_context(void **state)
{
    struct site *site = *state;
    const struct caller *kim = seed_staff(site, KIM, "auditor", NULL);
    const struct identity *lee = &seed_staff(site, "lee@example.com", "auditor", NULL)->identity;
    const char *both = staff_write(site, "lee.pem", site_text(site, "%s%s", lee->cert, lee->key));
    add(site->admin, "prod");

    const char *said =
        SAYS_IN(site, admin_settings(kim).variables, 0, "--context", "prod", "whoami");
    assert_contains(said, KIM);
    assert_contains(said, "warning: The environment outranks every context");
    assert_contains(ADMIN(kim, "--cert", both, "--key", both, "whoami"), "lee@example.com");
    assert_contains(SAYS(site, 0, "--cert", both, "whoami"), "lee@example.com");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, kim, "context", "add", "prod"), "would change it");
    assert_contains(SAYS(site, 0, "context", "add", "prod", "--cert", both), "Changed");
    assert_contains(SAYS(site, 0, "whoami"), "lee@example.com");
}

static void what_could_not_be_read_back_is_not_saved(void **state)
{
    struct site *site = *state;
    add(site->admin, "prod");
    assert_contains(SAYS(site, EXIT_USAGE, "context", "add", "../x", AT(site)),
                    "cannot be a context's name");
    assert_contains(SAYS(site, EXIT_USAGE, "context", "add", "x", "--portal", site->url),
                    "--ca is missing");
    assert_contains(SAYS(site, EXIT_USAGE, "context", "add", "prod", "--cert", "absent.pem"),
                    "is not a file");
    assert_contains(SAYS(site, EXIT_USAGE, "context", "add", "prod", "--cert",
                         staff_write(site, "a\nkey = b", "")),
                    "cannot hold that value of cert");
    assert_contains(SAYS(site, 0, "whoami"), SITE_ADMIN);
}

static void a_long_or_odd_path_is_saved_and_comments_stay(void **state)
{
    struct site *site = *state;
    add(site->admin, "prod");
    AUTO_FREE char *home = process_home();
    const char *path = site_text(site, "%s/.config/sandbox-admin/contexts/prod/context.conf", home);
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(path, site_text(site, "# ask Maria\r%s", staff_read(site, path)),
                           FILE_PRIVATE, &err),
                &err);
    const char *const names[] = {"a ;b.pem", "a # b.pem", site_text(site, "%0240d.pem", 0)};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *cert = staff_write(site, names[i], staff_read(site, site->admin->cert_path));
        SAYS(site, 0, "context", "add", "prod", "--cert", cert, "--key", site->admin->key_path);
        assert_contains(staff_read(site, path), names[i]);
        assert_contains(SAYS(site, 0, "whoami"), SITE_ADMIN);
    }
    assert_contains(staff_read(site, path), "# ask Maria\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_first_run_says_what_to_do_next),
        SITE_TEST(the_first_context_is_used_until_another_is_chosen),
        SITE_TEST(flags_outrank_the_environment_which_outranks_a_context),
        SITE_TEST(what_could_not_be_read_back_is_not_saved),
        SITE_TEST(a_long_or_odd_path_is_saved_and_comments_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

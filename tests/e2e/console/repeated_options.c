/* No program keeps one of two values in silence. */
#include "tests/support/console.h"
#include "tests/support/staff.h"

#define TWICE "was given more than once"

static void every_program_refuses_an_option_given_twice(void **state)
{
    struct site *site = *state;
    const char *one = site_path(site, "one");
    const char *other = site_path(site, "other");
    const char *const *const lines[] = {
        WORDS("sandbox-portal", "check", "--dir", one, "--dir", other),
        WORDS("sandbox-agent", "check", "--dir", one, "--dir", other),
        WORDS("sandbox-connect", "--dir", one, "status", "--dir", other),
        WORDS("sandbox-demo", "--seed-only", "--dir", one, "--dir", other),
        WORDS("sandbox-admin", "--context", "a", "--context=b"),
        WORDS("sandbox-admin", "-o", "json", "context", "list", "--output", "csv"),
    };
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_contains(staff_run(site, NULL, EXIT_USAGE, lines[i]), TWICE);
}

static void nothing_is_changed_from_the_shell_or_the_prompt(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "devices", "hold", "--yes", "--owner",
                                "anna@example.com", "--owner", "bob@example.com"),
                    "--owner " TWICE);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, ":devices hold -y --owner anna@example.com --owner bob@example.com\r",
                  "--owner " TWICE);
    console_press(console, ":devices --sort name --sort user\r", "--sort " TWICE);
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "held"), "");
}

/* `admins add` takes several teams, but a person is in one. */
static void an_option_repeats_only_where_it_is_meant_to(void **state)
{
    struct site *site = *state;
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "users", "add", "kim@example.com",
                                "--team", "a", "--team", "b"),
                    "--team " TWICE);
    const char *request = staff_write(
        site, "kim.csr", SAYS(site, 0, "admins", "request", "--key", site_path(site, "kim.key")));
    const json_t *added =
        ADMIN_JSON(site->admin, "admins", "add", "kim@example.com", "--csr", request, "--role",
                   "manager", "--role", "auditor", "--team", "a", "--team", "b");
    assert_int_equal(json_array_size(json_object_get(added, "roles")), 2);
    assert_made(json_display(json_object_get(added, "teams")), "a, b");
}

static void options_that_contradict_are_refused(void **state)
{
    struct site *site = *state;
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "devices", "timeline", "x", "--markdown",
                                "-o", "json"),
                    "only one of --markdown and --output");
    assert_contains(
        ADMIN_EXITS(EXIT_USAGE, site->admin, "spend", "budget", "none", "--team", "a", "--block"),
        "--block does not go with none");
    assert_contains(staff_run(site, NULL, EXIT_USAGE,
                              WORDS("sandbox-demo", "--dir", site_path(site, "demo"), "--seed-only",
                                    "--temporary")),
                    "only one of --seed-only and --temporary");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(every_program_refuses_an_option_given_twice),
        SITE_TEST(nothing_is_changed_from_the_shell_or_the_prompt),
        SITE_TEST(an_option_repeats_only_where_it_is_meant_to),
        SITE_TEST(options_that_contradict_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

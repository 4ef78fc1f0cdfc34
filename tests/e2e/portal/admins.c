/* Revoking staff, and getting back in when no admin is left. */
#include "base/file.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"

#include <string.h>

#define KIM "kim@example.com"
#define MALLORY "mallory@example.com"

static void a_revoked_admin_is_refused_and_their_open_console_goes_stale(void **state)
{
    struct site *site = *state;
    struct caller *kim = seed_staff(site, KIM, "security", NULL);
    AUTO_TERMINAL struct terminal *console = console_for(kim);
    assert_contains(ADMIN(site->admin, "admins", "revoke", KIM, "--yes"), "Revoked " KIM);

    terminal_wait_for(console, "✗ refused, stale since");
    terminal_wait_for(console, "this admin has been revoked");
    assert_refused(kim, "/v1/devices", NULL, "revoked", "this admin has been revoked");
    assert_contains(ADMIN(site->admin, "admins", "revoke", kim->id, "--yes"), "Already revoked");
    assert_int_equal(call_count(site->admin, "events", "type:admin.revoked " KIM), 1);
    console_quit(console);
}

/* Mallory added a second admin, who added an auditor. */
struct family {
    struct caller *kim, *mallory, *child, *grandchild;
};

static struct caller *add_as(struct caller *by, const char *email, const char *role)
{
    const struct attempt keys = attempt_prepare(by->site, "", "");
    const json_t *added = call_post(by, "/v1/admins",
                                    json_pack("{sss[s]ss}", "email", email, "roles", role, "csr",
                                              json_text(keys.request, "csr")));
    return site_caller(by->site, json_text(added, "certificate"), keys.key);
}

static struct family seed_family(struct site *site)
{
    struct family family = {.kim = seed_staff(site, KIM, "security", NULL),
                            .mallory = seed_staff(site, MALLORY, "admin", NULL)};
    family.child = add_as(family.mallory, "child@example.com", "admin");
    family.grandchild = add_as(family.child, "grandchild@example.com", "auditor");
    return family;
}

static const char *still_active(struct site *site)
{
    return rows_column(site, call_rows(site->admin, "admins", "status:active"), "email");
}

static void yes_revokes_only_the_one_named_and_a_flag_takes_the_rest(void **state)
{
    struct site *site = *state;
    const struct family family = seed_family(site);
    assert_contains(
        ADMIN(family.kim, "admins", "revoke", MALLORY, "--yes"),
        site_text(site, "admins revoke %s %s", family.child->id, family.grandchild->id));
    assert_string_equal(still_active(site),
                        "child@example.com grandchild@example.com " KIM " " SITE_ADMIN);
    ADMIN(family.kim, "admins", "revoke", family.mallory->id, "--yes", "--with-added");
    assert_string_equal(still_active(site), KIM " " SITE_ADMIN);
}

static void whoever_revokes_is_not_among_those_taken_along(void **state)
{
    struct site *site = *state;
    const struct family family = seed_family(site);
    ADMIN(family.child, "admins", "revoke", MALLORY, "--yes", "--with-added");
    assert_int_equal(call_count(site->admin, "admins", "status:revoked"), 1);
}

static void the_shell_offers_those_that_they_added(void **state)
{
    struct site *site = *state;
    const struct family family = seed_family(site);
    const char *const answers[][2] = {{"no\r", "To revoke them too"},
                                      {"yes\r", "Also revoked the 2"}};
    for (size_t i = 0; i < COUNT(answers); i++) {
        AUTO_TERMINAL struct terminal *shell = terminal_start(
            (struct seat){family.kim, .arguments = WORDS("admins", "revoke", family.mallory->id)});
        WATCH_UNTIL(shell, strstr(terminal_errors(shell), "Type yes to revoke:"));
        terminal_type(shell, "yes\r");
        WATCH_UNTIL(shell, strstr(terminal_errors(shell), "Type yes to revoke all:"));
        assert_refused(family.mallory, "/v1/whoami", NULL, "revoked", "revoked");
        assert_string_equal(call_outcome(family.child, "/v1/whoami", NULL), "ok");
        console_press(shell, answers[i][0], answers[i][1]);
        assert_int_equal(terminal_wait_exit(shell), 0);
    }
    assert_string_equal(still_active(site), KIM " " SITE_ADMIN);
}

static void the_console_offers_them_too(void **state)
{
    struct site *site = *state;
    const struct family family = seed_family(site);
    AUTO_TERMINAL struct terminal *console = console_for(family.kim);
    const char *const answers[][2] = {{CTRL_C, "To revoke them too"},
                                      {"2\r", "Also revoked the 2"}};
    for (size_t i = 0; i < COUNT(answers); i++) {
        console_press(console, site_text(site, ":admins revoke %s\r", family.mallory->id),
                      "This does not revoke the 2");
        console_press(console, "yes\r", "Also revoke the 2 that they added?");
        assert_string_equal(call_outcome(family.child, "/v1/whoami", NULL), "ok");
        console_press(console, answers[i][0], answers[i][1]);
    }
    assert_string_equal(still_active(site), KIM " " SITE_ADMIN);
    console_quit(console);
}

static void someone_with_two_certificates_is_named_by_id(void **state)
{
    struct site *site = *state;
    struct caller *first = seed_staff(site, KIM, "security", NULL);
    struct caller *second = seed_staff(site, KIM, "auditor", NULL);
    assert_contains(ADMIN_EXITS(EXIT_NOT_FOUND, site->admin, "admins", "revoke", KIM, "--yes"),
                    second->id);
    ADMIN(site->admin, "admins", "revoke", first->id, "--yes");
    ADMIN(site->admin, "admins", "revoke", KIM, "--yes");
    assert_refused(second, "/v1/whoami", NULL, "revoked", "revoked");
}

static void the_last_admin_goes_only_if_compromised_and_the_host_can_recover(void **state)
{
    struct site *site = *state;
    const struct caller *other = seed_staff(site, KIM, "admin", NULL);
    struct caller *auditor = seed_staff(site, "audit@example.com", "auditor", NULL);
    assert_contains(
        ADMIN_EXITS(EXIT_FAILED, site->admin, "admins", "revoke", other->id, SITE_ADMIN, "--yes"),
        "is the last admin");
    assert_int_equal(call_count(auditor, "events", "type:admin.revoked"), 0);
    ADMIN(site->admin, "admins", "revoke", other->id, SITE_ADMIN, "--yes", "--compromised");
    assert_refused(site->admin, "/v1/whoami", NULL, "revoked", "revoked");

    const char *key_path = site_path(site, "new-key.pem");
    const char *request = site_path(site, "request.pem");
    ADMIN(auditor, "admins", "request", "--key", key_path, "--csr", request);
    AUTO_PROCESS struct process recovery =
        RUN("sandbox-portal", "recover-admin", "--dir", site->portal_folder, "--admin", KIM,
            "--csr", request);
    assert_int_equal(recovery.exit_code, 0);
    AUTO_ERROR struct error err = {0};
    AUTO_WIPE char *key = file_read(key_path, &err);
    struct caller *recovered = site_caller(site, recovery.out, key);
    assert_made(json_display(json_object_get(call_get(recovered, "/v1/whoami"), "roles")), "admin");
    assert_int_equal(call_count(auditor, "events", "type:admin.recovered " KIM), 1);
}

static void revoking_a_laptop_warns_of_its_owners_staff_certificate(void **state)
{
    struct site *site = *state;
    seed_staff(site, KIM, "security", NULL);
    seed_device(site, KIM, "kim-x1", NULL);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R", "also holds a staff certificate");
    terminal_type(console, CTRL_C);
    terminal_wait_gone(console, "Type yes");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_revoked_admin_is_refused_and_their_open_console_goes_stale),
        SITE_TEST(yes_revokes_only_the_one_named_and_a_flag_takes_the_rest),
        SITE_TEST(whoever_revokes_is_not_among_those_taken_along),
        SITE_TEST(the_shell_offers_those_that_they_added),
        SITE_TEST(the_console_offers_them_too),
        SITE_TEST(someone_with_two_certificates_is_named_by_id),
        SITE_TEST(the_last_admin_goes_only_if_compromised_and_the_host_can_recover),
        SITE_TEST(revoking_a_laptop_warns_of_its_owners_staff_certificate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Revoking staff, and getting back in when no admin is left. */
#include "base/file.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"

#define KIM "kim@example.com"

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

static void revoking_an_admin_names_those_whom_they_added(void **state)
{
    struct site *site = *state;
    struct caller *kim = seed_staff(site, KIM, "admin", NULL);
    struct caller *added = seed_staff(site, "lee@example.com", "helpdesk", NULL);
    const char *said = ADMIN(kim, "admins", "revoke", SITE_ADMIN, "--yes");
    assert_contains(said, site_text(site, "admins revoke %s %s", kim->id, added->id));
    assert_string_equal(call_outcome(added, "/v1/whoami", NULL), "ok");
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
    const struct caller *kim = seed_staff(site, KIM, "security", NULL);
    seed_device(site, KIM, "kim-x1", NULL);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R", site_text(site, "admins revoke %s", kim->id));
    terminal_type(console, CTRL_C);
    terminal_wait_gone(console, "Type yes");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_revoked_admin_is_refused_and_their_open_console_goes_stale),
        SITE_TEST(revoking_an_admin_names_those_whom_they_added),
        SITE_TEST(someone_with_two_certificates_is_named_by_id),
        SITE_TEST(the_last_admin_goes_only_if_compromised_and_the_host_can_recover),
        SITE_TEST(revoking_a_laptop_warns_of_its_owners_staff_certificate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

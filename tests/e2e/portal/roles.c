/* What each role sees and may do. */
#include "tests/support/seed.h"

#define MARIA "maria@example.com"
#define REFUSED "role_refused"

static void helpdesk_releases_its_own_hold_and_cannot_revoke(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    assert_refused(helpdesk, device_route(laptop, "revoke"), json_object(), REFUSED,
                   "your role (helpdesk) may not revoke. Ask someone with the role admin or "
                   "security.");
    assert_string_equal(json_text(device_change(helpdesk, laptop, "hold"), "status"), "held");
    assert_string_equal(json_text(device_change(helpdesk, laptop, "release"), "status"), "active");
    assert_refused(helpdesk, "/v1/events", NULL, REFUSED, "read the audit log");
    assert_refused(helpdesk, "/v1/admins", NULL, REFUSED, "see admins");
}

static void helpdesk_cannot_release_a_hold_that_security_took_over(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    device_change(helpdesk, laptop, "hold");
    assert_true(json_flag(device_change(security, laptop, "hold"), "changed"));
    assert_false(json_flag(device_change(helpdesk, laptop, "hold"), "changed"));
    assert_refused(helpdesk, device_route(laptop, "release"), json_object(), REFUSED,
                   "release someone else's hold");
    assert_string_equal(device_status(laptop), "held");
}

static void helpdesk_invites_only_those_who_never_had_a_laptop(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    call_post(helpdesk, "/v1/users", json_pack("{ss}", "email", "new@example.com"));
    call_post(helpdesk, "/v1/users/new@example.com/invite", json_object());

    device_change(security, seed_device(site, MARIA, "maria-mbp", NULL), "revoke");
    assert_refused(helpdesk, "/v1/users/Maria@Example.com/invite", json_object(), REFUSED,
                   "invite someone who has had a device");
    call_post(security, "/v1/users/" MARIA "/invite", json_object());
    assert_refused(security, "/v1/admins", json_object(), REFUSED, "add an admin");
}

static void a_manager_sees_only_their_own_team(void **state)
{
    struct site *site = *state;
    struct caller *manager = seed_staff(site, "boss@example.com", "manager", "Research");
    seed_user(site, MARIA, "Maria", "research");
    seed_user(site, "nikos@example.com", "Nikos", "research-ops");
    seed_user(site, "olga@example.com", "Olga", NULL);

    assert_string_equal(rows_column(site, call_rows(manager, "users", ""), "name"), "Maria");
    assert_int_equal(json_number(call_get(manager, "/v1/users/count"), "total"), 1);
    assert_int_equal(call_count(manager, "users", "nikos"), 0);
    assert_int_equal(call_count(manager, "users", "!maria"), 0);
    assert_refused(manager, "/v1/users/nikos@example.com", NULL, "not_found", "no user");
    assert_refused(manager, "/v1/users?around=nikos@example.com", NULL, "not_found", "no user");
    assert_refused(manager, "/v1/devices", NULL, REFUSED, "see devices");
    assert_refused(manager, "/v1/devices/resolve", json_object(), REFUSED, "see devices");
}

static void an_auditor_sees_everything_and_changes_nothing(void **state)
{
    struct site *site = *state;
    struct caller *auditor = seed_staff(site, "audit@example.com", "auditor", NULL);
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    for (const char *const *list = WORDS("devices", "users", "admins", "events"); *list; list++)
        assert_true(json_array_size(call_rows(auditor, *list, "")) > 0);
    const char *const *changes = WORDS(device_route(laptop, "revoke"), device_route(laptop, "hold"),
                                       device_route(laptop, "release"), "/v1/devices/revoke",
                                       "/v1/devices/hold", "/v1/devices/release", "/v1/users",
                                       "/v1/users/maria@example.com/invite", "/v1/admins");
    for (; *changes; changes++)
        assert_refused(auditor, *changes, json_object(), REFUSED, "your role (auditor) may not");
    assert_string_equal(device_status(laptop), "active");
    assert_int_equal(call_count(auditor, "events", "actor:audit outcome:refused"), 9);
    assert_int_equal(call_count(auditor, "events", "actor:audit outcome:ok"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(helpdesk_releases_its_own_hold_and_cannot_revoke),
        SITE_TEST(helpdesk_cannot_release_a_hold_that_security_took_over),
        SITE_TEST(helpdesk_invites_only_those_who_never_had_a_laptop),
        SITE_TEST(a_manager_sees_only_their_own_team),
        SITE_TEST(an_auditor_sees_everything_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Suspending, restoring, offboarding and changing people. */
#include "tests/support/admin.h"
#include "tests/support/console.h"

#define MARIA "maria@example.com"

static const char *status_of(struct site *site, const char *email)
{
    return json_text(call_get(site->admin, "/v1/users/%s", email), "status");
}

static void a_suspension_closes_every_way_in_and_a_restore_opens_only_what_it_closed(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    struct caller *found_later = seed_device(site, MARIA, "maria-new", NULL);
    struct caller *staff = seed_staff(site, MARIA, "helpdesk", NULL);
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    device_change(helpdesk, laptops.air, "hold");
    struct attempt attempt = attempt_prepare(site, seed_invite(site, MARIA), "maria-third");

    assert_contains(
        ADMIN(security, "users", "suspend", "Maria@Example.com", "--yes", "--reason", "inquiry"),
        "Suspended " MARIA);
    assert_refused(laptops.mbp, "/v1/whoami", NULL, "held", "on hold");
    assert_refused(staff, "/v1/whoami", NULL, "revoked", "revoked");
    assert_refused(site->stranger, "/v1/enrollments", json_incref(attempt.request),
                   "invite_refused", "cancelled");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, security, "users", "invite", MARIA), "is suspended");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, helpdesk, "devices", "release", "maria-air"),
                    "is suspended");
    assert_string_equal(call_outcome(laptops.bob, "/v1/whoami", NULL), "ok");
    assert_lacks(ADMIN(helpdesk, "devices", "show", "maria-mbp"), "inquiry");
    assert_contains(ADMIN(security, "users", "suspend", MARIA, "--yes"), "Already blocked");
    assert_int_equal(call_count(site->admin, "events", "type:user.suspended inquiry"), 1);

    device_change(security, found_later, "hold");
    ADMIN(security, "users", "restore", MARIA);
    assert_string_equal(status_of(site, MARIA), "active");
    assert_string_equal(call_outcome(laptops.mbp, "/v1/whoami", NULL), "ok");
    assert_string_equal(laptops_that_are(site, "held"), "maria-air maria-new");
    assert_refused(staff, "/v1/whoami", NULL, "revoked", "revoked");
}

static void offboarding_ends_all_access_and_keeps_the_history(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    struct caller *staff = seed_staff(site, MARIA, "auditor", NULL);
    ADMIN(site->admin, "vms", "add", "box", "--user", MARIA, "--address", "127.0.0.1:22");
    const int64_t events = call_count(site->admin, "events", "user:=" MARIA);

    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "users", "offboard", MARIA), "--yes");
    const json_t *rows = ADMIN_JSON(site->admin, "users", "offboard", MARIA, "--yes");
    assert_string_equal(rows_column(site, rows, "status"), "offboarded");
    assert_int_equal(json_array_size(json_object_get(json_array_get(rows, 0), "devices")), 2);
    assert_string_equal(laptops_that_are(site, "revoked"), "maria-air maria-mbp");
    assert_string_equal(rows_column(site, call_rows(site->admin, "vms", "box"), "wanted"),
                        "stopped");
    assert_refused(staff, "/v1/whoami", NULL, "revoked", "revoked");
    assert_int_equal(call_count(site->admin, "events", "user:=" MARIA), events + 6);
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "vms", "add", "b2", "--user", MARIA,
                                "--address", "127.0.0.1:22"),
                    "is offboarded");

    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "vms", "start", "box"), "is offboarded");

    ADMIN(site->admin, "users", "restore", MARIA);
    assert_string_equal(laptops_that_are(site, "revoked"), "maria-air maria-mbp");
    ADMIN(site->admin, "users", "invite", MARIA);
}

static void what_a_member_of_staff_issued_ends_with_their_certificate(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    seed_user(site, "boss@example.com", NULL, NULL);
    struct caller *boss = seed_staff(site, "boss@example.com", "admin", NULL);
    const char *kept = seed_invite(site, MARIA);
    const char *code = json_text(ADMIN_JSON(boss, "users", "invite", MARIA), "code");
    const char *token = json_text(
        ADMIN_JSON(boss, "vms", "add", "box", "--user", MARIA, "--address", "127.0.0.1:22"),
        "token");
    call_post(boss, "/v1/admins",
              json_pack("{sss[s]ss}", "email", "kid@example.com", "roles", "admin", "csr",
                        json_text(attempt_prepare(site, "", "x").request, "csr")));

    const char *said = ADMIN(site->admin, "users", "offboard", "boss@example.com", "-y");
    assert_contains(said, "admin  revoked");
    assert_contains(said, "kid@example.com");
    assert_refused(site->stranger, "/v1/enrollments",
                   json_incref(attempt_prepare(site, code, "a").request), "invite_refused",
                   "cancelled");
    assert_refused(site->stranger, "/v1/agent/join",
                   json_pack("{ssssss}", "token", token, "kind", "vm", "account", "me"),
                   "token_refused", "");
    assert_string_equal(call_outcome(site->stranger, "/v1/enrollments",
                                     json_incref(attempt_prepare(site, kept, "b").request)),
                        "ok");

    ADMIN(site->admin, "admins", "revoke", "boss@example.com", "--with-added", "-y");
    assert_string_equal(
        rows_column(site, call_rows(site->admin, "admins", "status:active"), "email"), SITE_ADMIN);
}

static void nobody_is_suspended_if_one_is_unknown_or_the_last_admin(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    seed_user(site, SITE_ADMIN, NULL, NULL);
    assert_contains(
        ADMIN_EXITS(EXIT_NOT_FOUND, site->admin, "users", "suspend", MARIA, "x@example.com", "-y"),
        "x@example.com");
    assert_contains(
        ADMIN_EXITS(EXIT_FAILED, site->admin, "users", "suspend", MARIA, SITE_ADMIN, "-y"),
        "last admin");
    assert_string_equal(status_of(site, MARIA), "active");
    assert_string_equal(laptops_that_are(site, "held"), "");
}

static void a_change_touches_only_what_is_given_and_search_follows_it(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, "Maria Old", "research");
    seed_device(site, MARIA, "mbp", NULL);
    const json_t *user = ADMIN_JSON(site->admin, "users", "set", MARIA, "--name", "Μαρία Νέα");
    assert_string_equal(json_text(user, "team"), "research");
    assert_int_equal(call_count(site->admin, "users", "νεα"), 1);
    assert_int_equal(call_count(site->admin, "devices", "νεα"), 1);
    assert_int_equal(call_count(site->admin, "devices", "old"), 0);
    assert_contains(ADMIN(site->admin, "users", "set", MARIA, "--team", "research"), "already");
    assert_int_equal(call_count(site->admin, "events", "type:user.changed"), 1);
    ADMIN_EXITS(EXIT_USAGE, site->admin, "users", "set", MARIA);
    ADMIN_EXITS(EXIT_NOT_FOUND, site->admin, "users", "set", "x@example.com", "--team", "a");
}

static void
an_owner_stands_for_all_their_laptops_in_a_hold_but_only_for_one_in_a_revoke(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    assert_contains(
        ADMIN_EXITS(EXIT_NOT_FOUND, site->admin, "devices", "revoke", "--owner", MARIA, "-y"),
        "maria-air");
    ADMIN_EXITS(EXIT_USAGE, site->admin, "devices", "hold", "bob-xps", "--owner", MARIA, "-y");
    ADMIN(site->admin, "devices", "hold", "--owner", MARIA, "-y");
    ADMIN(site->admin, "devices", "revoke", "--owner", "bob@example.com", "-y");
    assert_string_equal(laptops_that_are(site, "held"), "maria-air maria-mbp");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_suspension_closes_every_way_in_and_a_restore_opens_only_what_it_closed),
        SITE_TEST(offboarding_ends_all_access_and_keeps_the_history),
        SITE_TEST(what_a_member_of_staff_issued_ends_with_their_certificate),
        SITE_TEST(nobody_is_suspended_if_one_is_unknown_or_the_last_admin),
        SITE_TEST(a_change_touches_only_what_is_given_and_search_follows_it),
        SITE_TEST(an_owner_stands_for_all_their_laptops_in_a_hold_but_only_for_one_in_a_revoke),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Signing in after a revoke or hold. */
#include "tests/support/sign_in.h"

#define ADMIN(caller, ...)                                                                         \
    RUN("sandbox-admin", "--portal", (caller)->site->url, "--ca", (caller)->site->ca_path,         \
        "--cert", (caller)->cert_path, "--key", (caller)->key_path, __VA_ARGS__)

static const char *approve(struct caller *by, const char *reference)
{
    return call_outcome(by, site_text(by->site, "/v1/enrollments/%s/approve", reference),
                        json_object());
}

static void sign_in_and_wait(struct world *world, struct laptop_run *run, const char *login)
{
    const struct visit visit = browse(world, login, run->url, login, NULL);
    assert_contains(visit.page, "Waiting for approval");
    assert_contains(visit.page, run->reference);
    process_wait_for(&run->process, "needs approval");
}

static void the_revoked_laptop_cannot_enroll_itself_again(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct caller *stolen = laptop_sign_in(world, "stolen", NULL, MARIA);
    AUTO_LAPTOP_RUN struct laptop_run open = laptop_begin(world, "stolen", NULL);
    device_change(site->admin, stolen, "revoke");
    laptop_expect(&open, EXIT_REFUSED, "revoked or held meanwhile");

    /* The session that its browser holds gets it only as far as the password. */
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "stolen", NULL);
    assert_contains(browse(world, "stolen", run.url, NULL, NULL).page, "type=\"password\"");
    assert_contains(approve(site->admin, run.reference), "is not waiting for approval");
    assert_int_equal(call_count(site->admin, "devices", "tried:<1h"), 1);

    sign_in_and_wait(world, &run, MARIA);
    laptop_expect(&run, EXIT_REFUSED, "timed out: nobody approved it in time");
    assert_contains(approve(site->admin, run.reference), "its status is timed_out");
    assert_int_equal(call_count(site->admin, "devices", "!status:revoked"), 0);
}

static void approving_the_replacement_does_not_let_the_thief_in(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    device_change(security, laptop_sign_in(world, "stolen", "C02XK1JHJG", MARIA), "revoke");

    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "new", NULL);
    sign_in_and_wait(world, &run, MARIA);
    AUTO_PROCESS struct process list = ADMIN(helpdesk, "enrollments", "list", "status:pending");
    assert_contains(list.out, run.reference);
    assert_contains(approve(helpdesk, run.reference), "role_refused");
    AUTO_PROCESS struct process approval = ADMIN(security, "enrollments", "approve", run.reference);
    assert_contains(approval.out, "Approved");
    laptop_expect(&run, 0, "This laptop is enrolled.");
    AUTO_PROCESS struct process show = ADMIN(helpdesk, "enrollments", "show", run.reference);
    assert_contains(show.out, "oncall@example.com");
    assert_int_equal(call_count(site->admin, "events", "type:enrollment.approved actor:oncall"), 1);

    /* Not even with the password: by its key, wiped, or as a colleague. */
    seed_user(site, "nikos@example.com", NULL, NULL);
    const char *const tries[][4] = {
        {"stolen", NULL, MARIA, "this laptop has the key of stolen"},
        {"wiped", NULL, MARIA, "this person's laptop stolen"},
        {"stolen", NULL, "nikos@example.com", "this laptop has the key of stolen"},
        {"wiped", "C02XK1JHJG", "nikos@example.com", "this laptop has the serial of stolen"},
    };
    for (size_t i = 0; i < COUNT(tries); i++) {
        AUTO_LAPTOP_RUN struct laptop_run thief = laptop_begin(world, tries[i][0], tries[i][1]);
        sign_in_and_wait(world, &thief, tries[i][2]);
        assert_contains(attempt_record(site, thief.reference), tries[i][3]);
    }
    assert_int_equal(call_count(site->admin, "devices", "status:active"), 1);

    /* The replacement is known by its key from now on. */
    const char *id = laptop_caller(site, "new")->id;
    assert_string_equal(laptop_sign_in(world, "new", NULL, MARIA)->id, id);
}

static void a_release_lifts_the_need_once_no_block_remains(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct caller *first = seed_device(site, MARIA, "first", NULL);
    const struct caller *second = seed_device(site, MARIA, "second", NULL);
    device_change(site->admin, first, "hold");
    device_change(site->admin, second, "hold");
    device_change(site->admin, first, "release");
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "third", NULL);
    sign_in_and_wait(world, &run, MARIA);
    device_change(site->admin, second, "release");
    laptop_expect(&run, 0, "This laptop is enrolled.");
}

static void a_new_block_voids_an_approval_and_a_forwarded_link_earns_none(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct caller *laptop = seed_device(site, MARIA, "first", NULL);
    device_change(site->admin, laptop, "hold");
    const struct bare_attempt attempt = bare_begin(world);
    const char *code = bare_sign_in(world, &attempt, MARIA);
    assert_contains(approve(site->admin, attempt.reference), "is not waiting for approval");

    for (int i = 0; i < 2; i++) {
        const json_t *reply =
            call_post(site->stranger, attempt.finish_path, attempt_proof(attempt.secret, code));
        assert_string_equal(json_text(reply, "status"), "pending");
        assert_string_equal(json_text(reply, "certificate"), "");
    }
    assert_string_equal(approve(site->admin, attempt.reference), "ok");
    device_change(site->admin, laptop, "revoke");
    assert_refused(site->stranger, attempt.finish_path, attempt_proof(attempt.secret, code),
                   "enrollment_refused", "revoked or held meanwhile");
    assert_string_equal(device_status(seed_device(site, MARIA, "invited", NULL)), "active");
}

static void staff_vouch_for_their_own_laptop_only_if_nobody_else_could(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const char *invite = "/v1/users/" SITE_ADMIN "/invite";
    seed_staff(site, "desk@example.com", "helpdesk", NULL);
    seed_staff(site, SITE_ADMIN, "security", NULL);
    const struct caller *colleague = seed_staff(site, "oncall@example.com", "security", NULL);
    device_change(site->admin, seed_device(site, SITE_ADMIN, "stolen", NULL), "revoke");

    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "new", NULL);
    sign_in_and_wait(world, &run, SITE_ADMIN);
    assert_contains(approve(site->admin, run.reference),
                    "role_refused: you may not approve your own enrollment");
    assert_refused(site->admin, invite, json_object(), "role_refused",
                   "such as oncall@example.com");
    assert_int_equal(call_count(site->admin, "enrollments", "status:pending"), 1);
    assert_int_equal(call_count(site->admin, "events", "type:access.refused"), 2);

    call_post(site->admin, "/v1/admins/revoke", json_pack("{s[s]}", "ids", colleague->id));
    assert_string_equal(approve(site->admin, run.reference), "ok");
    laptop_expect(&run, 0, "This laptop is enrolled.");
    call_post(site->admin, invite, json_object());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST_WITH(the_revoked_laptop_cannot_enroll_itself_again, "approval_life = 1s"),
        WORLD_TEST_WITH(staff_vouch_for_their_own_laptop_only_if_nobody_else_could, "invites = on"),
        WORLD_TEST(approving_the_replacement_does_not_let_the_thief_in),
        WORLD_TEST_WITH(a_release_lifts_the_need_once_no_block_remains, "invites = on"),
        WORLD_TEST_WITH(a_new_block_voids_an_approval_and_a_forwarded_link_earns_none,
                        "invites = on"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Why can't Maria connect? Each test really breaks one link before her sandbox. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/diagnosis.h"
#include "tests/support/seed.h"
#include "tests/support/sign_in.h"

#define CONNECT(site, ...) WORDS("sandbox-connect", "--dir", site_path(site, "mbp"), __VA_ARGS__)

static int run(const char *const *argv)
{
    AUTO_PROCESS struct process process = process_run((struct launch){.argv = argv});
    return process.exit_code;
}

static void enroll(struct site *site)
{
    assert_int_equal(run(CONNECT(site, "enroll", "--portal", site->url, "--ca", site->ca_path,
                                 "--name", "mbp", "--invite", seed_invite(site, MARIA))),
                     0);
}

static void await_expiry(struct site *site)
{
    WAIT_UNTIL(call_count(site->admin, "devices", "status:expired") == 1);
}

static void she_is_unknown_suspended_or_offboarded(void **state)
{
    struct site *site = *state;
    expect_diagnosis(site, "person", "unknown_person", "users add " MARIA);
    enroll(site);
    ADMIN(site->admin, "users", "suspend", MARIA, "-y");
    expect_diagnosis(site, "person", "suspended", "by " SITE_ADMIN);
    ADMIN(site->admin, "users", "offboard", MARIA, "-y");
    expect_diagnosis(site, "person", "offboarded", "users restore " MARIA);
}

static void she_was_never_invited_or_has_not_used_the_invite(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    expect_diagnosis(site, "sign_in", "never_enrolled", "users invite " MARIA);
    seed_invite(site, MARIA);
    expect_diagnosis(site, "sign_in", "invite_unused", "paste all of it");
}

static void her_invite_had_expired(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    WAIT_UNTIL(text_equal(diagnosed_cause(site), "never_enrolled"));
    assert_int_equal(run(CONNECT(site, "enroll", "--portal", site->url, "--ca", site->ca_path,
                                 "--invite", invite)),
                     EXIT_REFUSED);
    expect_diagnosis(site, "sign_in", "sign_in_failed", "this invite has expired");
}

static void her_laptop_never_showed_its_secret_or_showed_a_wrong_one(void **state)
{
    struct site *site = *state;
    struct attempt attempt = attempt_prepare(site, seed_invite(site, MARIA), "mbp");
    attempt_start(site, &attempt);
    expect_diagnosis(site, "secret", "secret_unchecked", "has not come back");
    assert_refused(site->stranger, attempt.finish_path, attempt_proof("wrong", attempt.code),
                   "enrollment_refused", "secret");
    expect_diagnosis(site, "secret", "secret_unchecked", "the secret was wrong");
}

static void a_failed_attempt_is_only_a_note_once_her_laptop_has_called_again(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    const char *const *again =
        WORDS("sandbox-connect", "--dir", site_path(site, "other"), "enroll", "--portal", site->url,
              "--ca", site->ca_path, "--invite", invite);
    assert_int_equal(run(CONNECT(site, "enroll", "--portal", site->url, "--ca", site->ca_path,
                                 "--invite", invite)),
                     0);
    assert_int_equal(run(again), EXIT_REFUSED);
    expect_diagnosis(site, "sign_in", "sign_in_failed", "already been used");
    WAIT_UNTIL(run(CONNECT(site, "renew")) == 0 && text_equal(diagnosed_cause(site), "no_vm"));
    expect_diagnosis(site, "vm", "no_vm", "did not finish (this invite has already been used)");
}

static void her_laptop_is_held_or_revoked(void **state)
{
    struct site *site = *state;
    struct caller *old = seed_device(site, MARIA, "mbp", NULL);
    device_change(site->admin, old, "hold");
    expect_diagnosis(site, "certificate", "held", site_text(site, "devices release %s", old->id));
    device_change(site->admin, old, "revoke");
    expect_diagnosis(site, "certificate", "revoked", "may not be its owner");

    /* The thief's tries do not draw the diagnosis away from her new laptop. */
    const struct caller *new = seed_device(site, MARIA, "new", NULL);
    call_outcome(old, "/v1/whoami", NULL);
    assert_string_equal(json_text(diagnosis_of_maria(site), "device"), new->id);
    assert_contains(ADMIN(site->admin, "users", "diagnose", MARIA, "--device", "MBP"),
                    "was revoked");
    ADMIN_EXITS(EXIT_NOT_FOUND, site->admin, "users", "diagnose", MARIA, "--device", "other");
}

static void her_laptop_slept_until_its_certificate_ran_out(void **state)
{
    struct site *site = *state;
    enroll(site);
    await_expiry(site);
    expect_diagnosis(site, "certificate", "asleep", "no renewal failed");
    assert_int_equal(run(CONNECT(site, "ssh")), EXIT_REFUSED);
    expect_diagnosis(site, "certificate", "asleep", "Nothing is broken");
}

static void it_ran_out_although_the_laptop_was_awake(void **state)
{
    struct site *site = *state;
    struct caller *laptop = seed_device(site, MARIA, "mbp", NULL);
    assert_refused(laptop, "/v1/device/renew", json_pack("{ss}", "csr", "damaged"), "bad_request",
                   "");
    await_expiry(site);
    expect_diagnosis(site, "certificate", "expired_after_failed_renewal",
                     "its renewal was refused");
}

static void her_laptop_cannot_keep_its_new_certificate(void **state)
{
    struct site *site = *state;
    AUTO_ERROR struct error err = {0};
    enroll(site);
    laptop_redate(site, "mbp", -13 * HOUR, 11 * HOUR);
    const char *path = site_path(site, "mbp/device.pem");
    AUTO_WIPE char *before = file_read(path, &err);
    struct caller *as_it_was = laptop_caller(site, "mbp");
    assert_int_equal(run(CONNECT(site, "renew")), 0);
    assert_done(file_write(path, before, FILE_PRIVATE, &err), &err);
    call_outcome(as_it_was, "/v1/device/ssh", json_object());
    expect_diagnosis(site, "renewal", "renewal_failing", "still uses the old one");

    assert_int_equal(run(CONNECT(site, "renew")), 0);
    expect_diagnosis(site, "vm", "no_vm", "vms add NAME --user " MARIA);
}

static void run_with_clock(struct site *site, const char *offset)
{
    AUTO_FREE char *program = process_path("sandbox-connect");
    AUTO_PROCESS struct process process = process_run((struct launch){
        WORDS("faketime", "-f", offset, program, "--dir", site_path(site, "mbp"), "ssh"),
        .environment =
            WORDS("ASAN_OPTIONS=verify_asan_link_order=0", "FAKETIME_DONT_FAKE_MONOTONIC=1")});
    assert_contains(process.err, "no sandbox VM");
}

static void her_clock_is_wrong(void **state)
{
    struct site *site = *state;
    enroll(site);
    run_with_clock(site, "+30d");
    expect_diagnosis(site, "clock", "clock", "30 days ahead");
    run_with_clock(site, "-2h");
    expect_diagnosis(site, "vm", "no_vm", "2 hours behind, which is too little");
}

static void she_has_not_finished_signing_in_or_did_so_on_another_machine(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    expect_diagnosis(site, "sign_in", "never_enrolled", "sign in with your work account");
    const struct bare_attempt attempt = bare_begin(world);
    bare_sign_in(world, &attempt, MARIA);
    expect_diagnosis(site, "secret", "secret_unchecked", "same laptop");

    laptop_sign_in(world, "mbp", NULL, MARIA);
    AUTO_LAPTOP_RUN struct laptop_run again = laptop_begin(world, "mbp", NULL);
    expect_diagnosis(site, "sign_in", "sign_in_unfinished", again.reference);
}

static void her_new_laptop_waits_for_approval_and_then_gives_up(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    device_change(site->admin, laptop_sign_in(world, "lost", NULL, MARIA), "revoke");
    const struct bare_attempt attempt = bare_begin(world);
    call_post(site->stranger, attempt.finish_path,
              attempt_proof(attempt.secret, bare_sign_in(world, &attempt, MARIA)));
    const json_t *waiting = diagnosis_of_maria(site);
    assert_string_equal(json_text(waiting, "cause"), "awaiting_approval");
    assert_contains(json_text(waiting, "fix"),
                    site_text(site, "enrollments approve %s", attempt.reference));
    WAIT_UNTIL(!text_equal(diagnosed_cause(site), "awaiting_approval"));
    expect_diagnosis(site, "secret", "not_approved", "nobody approved it in time");
}

static void she_must_sign_in_again_before_it_renews(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    laptop_sign_in(world, "mbp", NULL, MARIA);
    WAIT_UNTIL(run(CONNECT(site, "renew")) == EXIT_REFUSED);
    expect_diagnosis(site, "renewal", "sign_in_due", "type sandbox-connect enroll");
    laptop_sign_in(world, "mbp", NULL, MARIA);
    assert_string_equal(diagnosed_cause(site), "no_vm");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(she_is_unknown_suspended_or_offboarded),
        SITE_TEST(she_was_never_invited_or_has_not_used_the_invite),
        SITE_TEST_WITH(her_invite_had_expired, "invite_life = 1s"),
        SITE_TEST(her_laptop_never_showed_its_secret_or_showed_a_wrong_one),
        SITE_TEST(a_failed_attempt_is_only_a_note_once_her_laptop_has_called_again),
        SITE_TEST(her_laptop_is_held_or_revoked),
        SITE_TEST_WITH(her_laptop_slept_until_its_certificate_ran_out,
                       "device_certificate_life = 2s"),
        SITE_TEST_WITH(it_ran_out_although_the_laptop_was_awake, "device_certificate_life = 4s"),
        SITE_TEST(her_laptop_cannot_keep_its_new_certificate),
        SITE_TEST(her_clock_is_wrong),
        WORLD_TEST(she_has_not_finished_signing_in_or_did_so_on_another_machine),
        WORLD_TEST_WITH(her_new_laptop_waits_for_approval_and_then_gives_up, "approval_life = 3s"),
        WORLD_TEST_WITH(she_must_sign_in_again_before_it_renews, "sign_in_every = 1s"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

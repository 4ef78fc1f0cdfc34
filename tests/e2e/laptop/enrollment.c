/* The two requests of an enrollment, and every way for them to get nothing. */
#include "tests/support/seed.h"

#define MARIA "maria@example.com"
#define START "/v1/enrollments"

#define assert_start_refused(site, invite, words)                                                  \
    assert_refused((site)->stranger, START,                                                        \
                   json_incref(attempt_prepare(site, invite, "x").request), "invite_refused",      \
                   words)

static struct attempt started(struct site *site, const char *invite)
{
    struct attempt attempt = attempt_prepare(site, invite, "maria-mbp");
    attempt_start(site, &attempt);
    return attempt;
}

static const char *finish(struct site *site, const struct attempt *attempt, const char *secret,
                          const char *code)
{
    return call_outcome(site->stranger, attempt->finish_path, attempt_proof(secret, code));
}

static const char *finish_rightly(struct site *site, const struct attempt *attempt)
{
    return finish(site, attempt, attempt->secret, attempt->code);
}

/* For a life that is a setting: nothing can be asked about it without using it up. */
static void outlive(int64_t life)
{
    const int64_t over = clock_now() + life;
    WAIT_UNTIL(clock_now() > over);
}

static void an_invite_buys_one_certificate_even_when_two_laptops_race(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    const struct attempt first = started(site, invite);
    const struct attempt second = started(site, invite);
    assert_string_equal(finish_rightly(site, &first), "ok");
    assert_contains(finish_rightly(site, &first), "its certificate was already collected");
    assert_contains(finish_rightly(site, &second), "invite_refused: this invite has already been");
    assert_start_refused(site, invite, "already been used");
    assert_start_refused(site, "made-up", "this invite code is not known");
    assert_int_equal(call_count(site->admin, "devices", ""), 1);
}

static void a_wrong_secret_or_code_gets_nothing_and_ends_the_attempt(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    const struct attempt first = started(site, invite);
    const struct attempt second = started(site, invite);
    assert_contains(finish(site, &first, second.secret, first.code),
                    "enrollment_refused: the secret was wrong");
    assert_contains(finish(site, &second, second.secret, ""),
                    "enrollment_refused: the one-time code was wrong");
    assert_contains(finish_rightly(site, &first), "this enrollment is over");
    assert_contains(finish_rightly(site, &second), "this enrollment is over");
    assert_int_equal(call_count(site->admin, "devices", ""), 0);
    assert_int_equal(call_count(site->admin, "events", "type:enrollment.failed"), 2);
}

static void knowing_only_the_reference_cannot_spoil_an_attempt(void **state)
{
    struct site *site = *state;
    const struct attempt attempt = started(site, seed_invite(site, MARIA));
    assert_contains(finish(site, &attempt, "guess", "guess"), "no enrollment has this reference");
    assert_string_equal(finish_rightly(site, &attempt), "ok");
}

static void an_invite_expires(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    outlive(SECOND);
    assert_start_refused(site, invite, "this invite has expired");
}

static void an_attempt_expires(void **state)
{
    struct site *site = *state;
    const struct attempt attempt = started(site, seed_invite(site, MARIA));
    outlive(SECOND);
    assert_contains(finish_rightly(site, &attempt), "it was not finished in time");
}

static void a_hold_or_revocation_voids_the_owners_invites_and_attempts(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, MARIA, "maria-air", NULL);
    const struct attempt bystander = started(site, seed_invite(site, "nikos@example.com"));
    for (const char *const *verb = WORDS("hold", "revoke"); *verb; verb++) {
        const char *invite = seed_invite(site, MARIA);
        const struct attempt attempt = started(site, seed_invite(site, MARIA));
        device_change(site->admin, laptop, *verb);
        assert_start_refused(site, invite, "cancelled by a revoke, hold or suspension");
        assert_contains(finish_rightly(site, &attempt), "revoked or held meanwhile");
    }
    assert_string_equal(finish_rightly(site, &bystander), "ok");
}

static void no_code_or_secret_is_stored_or_logged_in_clear(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    const struct attempt attempt = started(site, invite);
    assert_string_equal(finish_rightly(site, &attempt), "ok");
    site_kill(site); /* leaves the write-ahead log to be searched too */

    AUTO_PROCESS struct process control = RUN("grep", "-rqF", MARIA, site->portal_folder);
    assert_int_equal(control.exit_code, 0);
    for (const char *const *text = WORDS(invite, attempt.code, attempt.secret); *text; text++) {
        AUTO_PROCESS struct process search = RUN("grep", "-rqF", *text, site->portal_folder);
        assert_int_equal(search.exit_code, 1);
        assert_lacks(site->portal.err, *text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_invite_buys_one_certificate_even_when_two_laptops_race),
        SITE_TEST(a_wrong_secret_or_code_gets_nothing_and_ends_the_attempt),
        SITE_TEST(knowing_only_the_reference_cannot_spoil_an_attempt),
        SITE_TEST_WITH(an_invite_expires, "invite_life = 1s"),
        SITE_TEST_WITH(an_attempt_expires, "enrollment_life = 1s"),
        SITE_TEST(a_hold_or_revocation_voids_the_owners_invites_and_attempts),
        SITE_TEST(no_code_or_secret_is_stored_or_logged_in_clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

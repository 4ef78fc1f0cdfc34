/* Every way for a sign-in to enroll nothing, and what a provider may do that must still work. */
#include "tests/support/sign_in.h"

#include <string.h>

static const char *finish(struct world *world, const struct bare_attempt *attempt,
                          const char *secret, const char *code)
{
    return call_outcome(world->site->stranger, attempt->finish_path, attempt_proof(secret, code));
}

/* The record of a sign-in whose token is forged so, once the laptop has tried to finish. */
static const char *with_token(struct world *world, const char *forgery)
{
    AUTO_FREE char *text = xstrdup(forgery);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    provider_order(world, json_pack("{so}", "forge", json_loads(text, 0, NULL)));
    const struct bare_attempt attempt = bare_begin(world);
    const struct visit visit = browse(world, "jar", attempt.url, MARIA, LOOPBACK_PATH);
    finish(world, &attempt, attempt.secret, strrchr(visit.url, '=') + 1);
    return attempt_record(world->site, attempt.reference);
}

static void a_token_that_is_wrong_in_any_way_enrolls_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"{'claims': {'iss': 'https://other.example'}}", "from another issuer"},
        {"{'claims': {'aud': 'other'}}", "for another audience"},
        {"{'claims': {'aud': ['portal', 'other']}}", "for another audience"},
        {"{'claims': {'azp': 'other'}}", "for another audience"},
        {"{'claims': {'nonce': 'other'}}", "nonce is not this attempt's"},
        {"{'claims': {'nonce': null}}", "nonce is not this attempt's"},
        {"{'alg': 'none'}", "algorithm is \"none\""},
        {"{'alg': 'HS256'}", "algorithm is \"HS256\""},
        {"{'signer': 'unpublished'}", "no key of the provider's signed"},
        {"{'kid': 'short'}", "no key of the provider's signed"},
        {"{'claims': {'exp': 1000000000}}", "has expired"},
        {"{'claims': {'exp': null}}", "has no exp"},
        {"{'claims': {'nbf': 1e300}}", "is not valid yet"},
        {"{'claims': {'iat': 9000000000}}", "not issued during this attempt"},
        {"{'claims': {'auth_time': 1000000000}}", "did not sign in afresh"},
        {"{'claims': {'auth_time': null}}", "has no auth_time"},
        {"{'claims': {'email_verified': false}}", "has not verified the address"},
        {"{'claims': {'email_verified': null}}", "has not verified the address"},
        {"{'claims': {'email': 'mari\\u0430@example.com'}}", "holds no email address"},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *record = with_token(world, cases[i][0]);
        assert_contains(record, "failed returned: ");
        assert_contains(record, cases[i][1]);
    }
    assert_int_equal(call_count(world->site->admin, "devices", ""), 0);
    assert_contains(with_token(world, "{'claims': {'aud': ['portal', 'other'], 'azp': 'portal'}}"),
                    "done");
}

static int key_fetches(struct world *world)
{
    int count = 0;
    process_has_ended(&world->provider);
    for (const char *at = world->provider.out; (at = strstr(at, "asked for /jwks")); at++)
        count++;
    return count;
}

static void a_rotated_key_is_fetched_but_unknown_ones_not_without_end(void **state)
{
    struct world *world = *state;
    const int64_t began = clock_steady();
    assert_contains(with_token(world, "{}"), "done");
    for (int i = 0; i < 2; i++)
        assert_contains(with_token(world, "{'alg': 'ES256', 'kid': 'second'}"), "done");
    assert_int_equal(key_fetches(world), 2);
    for (int i = 0; i < 6; i++)
        assert_contains(with_token(world, "{'alg': 'ES256', 'kid': 'unpublished'}"), "no key of");
    assert_in_range(key_fetches(world), 6, 1 + 5 * (1 + (clock_steady() - began) / MINUTE));
}

static void a_configured_claim_names_the_person(void **state)
{
    struct world *world = *state;
    assert_contains(with_token(world, "{}"), "\"upn\" claim holds no email address");
    assert_contains(with_token(world, "{'claims': {'upn': '" MARIA "', 'email': 'x@example.com', "
                                      "'email_verified': null}}"),
                    "done");
    assert_int_equal(call_count(world->site->admin, "devices", "owner:" MARIA), 1);
}

static void secret_and_code_work_only_together_and_only_once(void **state)
{
    struct world *world = *state;
    const struct bare_attempt early = bare_begin(world);
    assert_contains(finish(world, &early, early.secret, ""), "the one-time code was wrong");

    /* The link was forwarded: its maker has the secret, and the code of an attempt of their own. */
    const struct bare_attempt forwarded = bare_begin(world);
    const struct bare_attempt overheard = bare_begin(world);
    bare_sign_in(world, &forwarded, MARIA);
    const char *other_code = bare_sign_in(world, &overheard, MARIA);
    assert_contains(finish(world, &forwarded, forwarded.secret, other_code), "code was wrong");
    assert_contains(finish(world, &overheard, "", other_code), "the secret was wrong");
    assert_int_equal(call_count(world->site->admin, "devices", ""), 0);

    const struct bare_attempt right = bare_begin(world);
    const char *status = site_text(world->site, "/v1/enrollments/%s/status", right.reference);
    assert_refused(world->site->stranger, status, attempt_proof(early.secret, ""),
                   "enrollment_refused", "no enrollment has");
    const char *callback = browse(world, "jar", right.url, MARIA, CALLBACK_PATH).url;
    const char *code = strrchr(browse(world, "jar", callback, NULL, LOOPBACK_PATH).url, '=') + 1;
    for (const char *const *url = WORDS(callback, right.url); *url; url++)
        assert_contains(browse(world, "jar", *url, NULL, LOOPBACK_PATH).page, "already been used");
    assert_string_equal(finish(world, &right, right.secret, code), "ok");
    assert_contains(finish(world, &right, right.secret, code), "already collected");
    assert_int_equal(call_count(world->site->admin, "devices", ""), 1);
}

static const char *come_back(struct world *world, const struct bare_attempt *attempt,
                             const char *query)
{
    browse(world, "jar", attempt->url, NULL, "/auth?");
    const char *url = site_text(world->site, "%s" CALLBACK_PATH "%s&state=%s", world->site->url,
                                query, strrchr(attempt->url, '=') + 1);
    return browse(world, "jar", url, NULL, LOOPBACK_PATH).page;
}

static void what_a_browser_brings_back_is_checked_and_escaped(void **state)
{
    struct world *world = *state;
    const struct bare_attempt victim = bare_begin(world);
    const char *stolen =
        strstr(browse(world, "jar", victim.url, MARIA, CALLBACK_PATH).url, "code=");
    const char *const cases[][2] = {
        {site_text(world->site, "%.*s", (int)strcspn(stolen, "&"), stolen), "invalid_grant"},
        {"code=x&iss=https://other.example", "from another issuer"},
        {"error=access_denied&error_description=%3Cscript%3E", "access_denied, &lt;script&gt;"},
        {"", "without a code"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct bare_attempt attempt = bare_begin(world);
        const char *page = come_back(world, &attempt, cases[i][0]);
        assert_contains(page, cases[i][1]);
        assert_contains(page, "Content-Security-Policy: default-src 'none'");
        assert_contains(attempt_record(world->site, attempt.reference), "failed ");
    }
    const char *unknown = site_text(world->site, "%s" CALLBACK_PATH "code=x", world->site->url);
    assert_contains(browse(world, "jar", unknown, NULL, NULL).page, "belongs to no enrollment");
}

static void a_provider_that_misdescribes_itself_is_not_used(void **state)
{
    static const char *const cases[][3] = {
        {"issuer", "https://other.example", "the provider calls itself"},
        {"authorization_endpoint", "http://other.example/auth", "is not an https address"},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        provider_order(world, json_pack("{s{ss}}", "discovery", cases[i][0], cases[i][1]));
        const struct bare_attempt attempt = bare_begin(world);
        browse(world, "jar", attempt.url, NULL, "/auth?");
        assert_contains(attempt_record(world->site, attempt.reference), cases[i][2]);
    }
}

static void a_provider_with_an_untrusted_certificate_is_not_used(void **state)
{
    struct world *world = *state;
    const struct bare_attempt attempt = bare_begin(world);
    assert_contains(browse(world, "jar", attempt.url, NULL, "/auth?").page, "certificate problem");
}

static void a_slow_provider_delays_nothing_else(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct caller *laptop = seed_device(site, MARIA, "maria-air", NULL);
    const struct bare_attempt attempt = bare_begin(world);
    const char *callback = browse(world, "jar", attempt.url, MARIA, CALLBACK_PATH).url;
    provider_order(world, json_pack("{ss}", "stall", "/token"));
    AUTO_PROCESS struct process browser = process_start(
        (struct launch){.argv = WORDS("curl", "-sSi", "--cacert", site->ca_path, callback)});
    process_wait_for(&world->provider, "asked for /token");

    device_change(site->admin, laptop, "revoke");
    assert_string_equal(attempt_record(site, attempt.reference), "open returned: ");
    provider_order(world, json_object());
    process_wait_for(&browser, LOOPBACK_PATH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_token_that_is_wrong_in_any_way_enrolls_nothing),
        WORLD_TEST(a_rotated_key_is_fetched_but_unknown_ones_not_without_end),
        WORLD_TEST_WITH(a_configured_claim_names_the_person, "oidc_email_claim = upn"),
        WORLD_TEST(secret_and_code_work_only_together_and_only_once),
        WORLD_TEST(what_a_browser_brings_back_is_checked_and_escaped),
        WORLD_TEST(a_provider_that_misdescribes_itself_is_not_used),
        WORLD_TEST_WITH(a_provider_with_an_untrusted_certificate_is_not_used,
                        "# no oidc_ca_file is set"),
        WORLD_TEST_WITH(a_slow_provider_delays_nothing_else, "invites = on"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

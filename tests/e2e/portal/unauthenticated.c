/* What callers with no certificate may cost the portal, and the settings for letting them in. */
#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/net/page.h"
#include "portal/server/rate_limit.h"
#include "tests/support/net/raw.h"
#include "tests/support/seed.h"

#include <openssl/sha.h>
#include <string.h>

static void a_flood_is_told_to_wait_and_holders_notice_nothing(void **state)
{
    struct site *site = *state;
    const char *reply = "";
    WAIT_UNTIL(strstr(reply = raw_request(site->stranger, "GET /v1/authority", "", ""), " 429 "));
    assert_contains(reply, "Retry-After: ");
    assert_contains(reply, "rate_limited");
    for (int i = 0; i < 10; i++)
        call_get(site->admin, "/v1/whoami");
}

static void an_address_cannot_fill_the_store_with_attempts(void **state)
{
    struct site *site = *state;
    const struct attempt attempt = attempt_prepare(site, "made-up", "x");
    for (int i = 0; i < 2; i++)
        assert_refused(site->stranger, "/v1/enrollments", json_incref(attempt.request),
                       "invite_refused", "not known");
    assert_refused(site->stranger, "/v1/enrollments", json_incref(attempt.request), "rate_limited",
                   "too many unfinished enrollments");
    assert_int_equal(call_count(site->admin, "enrollments", "status:failed method:invite"), 2);
    seed_device(site, "maria@example.com", "mbp", NULL);
}

static void each_address_earns_its_own_requests_back(UNUSED void **state)
{
    struct limiter *limiter = limiter_new(2);
    for (int i = 0; i < 2; i++)
        assert_int_equal(limiter_take(limiter, "2001:db8::1", HOUR), 0);
    assert_int_equal(limiter_take(limiter, "2001:db8::2", HOUR), 30 * SECOND);
    for (int i = 0; i < 50000; i++) {
        AUTO_FREE char *address = xasprintf("10.0.%d.%d", i / 256, i % 256);
        assert_int_equal(limiter_take(limiter, address, HOUR), 0);
    }
    assert_int_equal(limiter_take(limiter, "2001:db8::1", HOUR + 29 * SECOND), SECOND);
    assert_int_equal(limiter_take(limiter, "2001:db8::1", HOUR + 30 * SECOND), 0);
    limiter_free(limiter);
}

static void a_pages_policy_admits_its_style(UNUSED void **state)
{
    AUTO_FREE char *html = page_render(&(struct page){.title = "Title"});
    const char *style = strstr(html, "<style>") + strlen("<style>");
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)style, strcspn(style, "<"), digest);
    AUTO_FREE char *hash = base64_encode(digest, sizeof digest);
    assert_contains(page_headers[0][1], hash);
}

static void without_a_provider_a_laptop_is_told_to_get_an_invite(void **state)
{
    struct site *site = *state;
    AUTO_PROCESS struct process enroll = RUN("sandbox-connect", "enroll", "--no-browser",
                                             "--portal", site->url, "--ca", site->ca_path);
    assert_contains(enroll.err, "this portal has no sign-in, only invites");
    assert_contains(raw_request(site->stranger, "GET /v1/sign-in/start?state=", "", ""),
                    "belongs to no enrollment");
}

static void a_provider_that_is_set_up_unsafely_or_by_half_stops_the_portal(void **state)
{
    static const char *const cases[][2] = {
        {"oidc_issuer = http://login.example.com", "cannot be an issuer"},
        {"oidc_issuer = http://127.0.0.1@login.example.com", "cannot be an issuer"},
        {"oidc_issuer = https://login.example.com", "oidc_client_id is not"},
        {"oidc_issuer = https://login.example.com\noidc_client_id = a", "url is not"},
        {"admit_domains = example.com", "oidc_issuer is not"},
        {"invites = maybe", "invites"},
    };
    struct site *site = *state;
    site_stop(site);
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error err = {0};
        assert_done(
            file_write_in(site->portal_folder, "portal.conf", cases[i][0], FILE_PRIVATE, &err),
            &err);
        AUTO_PROCESS struct process serve =
            RUN("sandbox-portal", "serve", "--dir", site->portal_folder, "--listen", "127.0.0.1:0");
        assert_contains(serve.err, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST_WITH(a_flood_is_told_to_wait_and_holders_notice_nothing, "anonymous_rate = 3"),
        SITE_TEST_WITH(an_address_cannot_fill_the_store_with_attempts, "anonymous_rate = 40"),
        cmocka_unit_test(each_address_earns_its_own_requests_back),
        cmocka_unit_test(a_pages_policy_admits_its_style),
        SITE_TEST(without_a_provider_a_laptop_is_told_to_get_an_invite),
        SITE_TEST(a_provider_that_is_set_up_unsafely_or_by_half_stops_the_portal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Who gets past the gate, and what the others are told. */
#include "tests/support/net/relay.h"
#include "tests/support/seed.h"

#include <string.h>

#define MARIA "maria@example.com"
#define WHOAMI "/v1/whoami"

static void revocation_bites_on_a_connection_that_was_already_open(void **state)
{
    struct site *site = *state;
    struct relay *relay = relay_start(site->port);
    struct caller *laptop =
        site_caller_via(seed_device(site, MARIA, "maria-mbp", NULL), relay_url(relay));
    assert_string_equal(json_text(call_get(laptop, WHOAMI), "name"), "maria-mbp");

    device_change(site->admin, laptop, "revoke");
    assert_refused(laptop, WHOAMI, NULL, "revoked", "this device has been revoked");
    assert_refused(laptop, "/v1/device/renew", json_object(), "revoked", "has been revoked");
    assert_int_equal(relay_connections(relay), 1);
    relay_stop(relay);
}

static void revocation_stops_every_certificate_of_that_laptop_and_no_other(void **state)
{
    struct site *site = *state;
    const struct caller *lost = seed_device(site, MARIA, "maria-mbp", NULL);
    struct caller *other = seed_device(site, MARIA, "maria-air", NULL);
    struct caller *newer = seed_redated(lost, clock_now() - HOUR, clock_now() + DAY);
    struct caller *expired = seed_redated(lost, clock_now() - DAY, clock_now() - HOUR);
    device_change(site->admin, lost, "revoke");
    assert_refused(newer, WHOAMI, NULL, "revoked", "has been revoked");
    assert_refused(expired, WHOAMI, NULL, "revoked", "has been revoked");
    assert_string_equal(call_outcome(other, WHOAMI, NULL), "ok");
}

static void a_held_laptop_is_refused_until_it_is_released(void **state)
{
    struct site *site = *state;
    struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    device_change(site->admin, laptop, "hold");
    assert_refused(laptop, WHOAMI, NULL, "held", "this device is on hold");
    device_change(site->admin, laptop, "release");
    assert_string_equal(call_outcome(laptop, WHOAMI, NULL), "ok");
}

static void no_certificate_gets_only_the_authority(void **state)
{
    struct site *site = *state;
    assert_refused(site->stranger, "/v1/devices", NULL, "certificate_required",
                   "no client certificate was presented");
    assert_contains(json_text(call_get(site->stranger, "/v1/authority"), "authorities"),
                    "BEGIN CERTIFICATE");
}

static void neither_side_trusts_a_foreign_authority(void **state)
{
    struct site *site = *state;
    struct site *foreign = site_new("");
    const struct identity *theirs = &foreign->admin->identity;
    assert_refused(site_caller(site, theirs->cert, theirs->key), "/v1/devices", NULL,
                   "certificate_untrusted", "not issued by this portal's authority");
    assert_refused(site_caller_via(site->admin, foreign->url), "/v1/devices", NULL,
                   "portal_untrusted", "Nothing was sent");
    assert_int_equal(call_count(foreign->admin, "events", "type:access.refused"), 0);
    site_free(foreign);
}

static void a_portal_certificate_for_another_name_is_refused(void **state)
{
    struct site *site = *state;
    assert_refused(site->admin, WHOAMI, NULL, "portal_untrusted", "is not trusted");
}

static void a_certificate_outside_its_dates_is_told_so(void **state)
{
    struct site *site = *state;
    const int64_t now = clock_now();
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    assert_refused(seed_redated(site->admin, now - 9 * DAY, now - 2 * DAY), WHOAMI, NULL,
                   "certificate_expired", "the admin certificate expired 2 days ago");
    assert_refused(seed_redated(laptop, now - DAY, now - 3 * HOUR), WHOAMI, NULL,
                   "certificate_expired", "3 hours ago. Enroll again");
    assert_refused(seed_redated(laptop, now + HOUR, now + DAY), WHOAMI, NULL,
                   "certificate_not_yet_valid", "is not valid before");
}

static void each_kind_of_certificate_keeps_to_its_own_routes(void **state)
{
    struct site *site = *state;
    struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    assert_refused(laptop, "/v1/devices", NULL, "wrong_certificate_kind",
                   "for admin certificates, not device ones");
    assert_refused(laptop, device_route(laptop, "revoke"), json_object(), "wrong_certificate_kind",
                   "not device ones");
    assert_refused(site->admin, "/v1/device/renew", json_object(), "wrong_certificate_kind",
                   "for device certificates, not admin ones");
}

static void a_signed_certificate_with_no_record_is_refused(void **state)
{
    struct site *site = *state;
    struct caller unrecorded = *site->admin;
    unrecorded.id = "adm_000000000000";
    assert_refused(seed_redated(&unrecorded, clock_now() - HOUR, clock_now() + HOUR), WHOAMI, NULL,
                   "holder_unknown", "no record of this admin");
}

static void repeated_refusals_are_logged_once_and_then_summed(void **state)
{
    struct site *site = *state;
    for (int i = 0; i < 20; i++)
        assert_refused(site->stranger, WHOAMI, NULL, "certificate_required", "");
    assert_int_equal(call_count(site->admin, "events", "type:access.refused"), 1);
    site_stop(site);
    site_start(site);
    const json_t *events = call_rows(site->admin, "events", "type:access.refused");
    const char *last_try =
        json_text(json_object_get(json_array_get(events, 1), "detail"), "last_try");
    assert_string_equal(
        rows_column(site, events, "detail"),
        site_text(
            site,
            "reason=certificate_required reason=certificate_required  repeats=19  last_try=%s",
            last_try));
    assert_string_not_equal(last_try, "");
}

static bool summary_is_logged(struct site *site)
{
    assert_refused(site->stranger, WHOAMI, NULL, "certificate_required", "");
    const json_t *refusals = call_rows(site->admin, "events", "type:access.refused");
    return strstr(rows_column(site, refusals, "detail"), "repeats=") != NULL;
}

static void a_summary_is_logged_when_its_window_ends(void **state)
{
    WAIT_UNTIL(summary_is_logged(*state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(revocation_bites_on_a_connection_that_was_already_open),
        SITE_TEST(revocation_stops_every_certificate_of_that_laptop_and_no_other),
        SITE_TEST(a_held_laptop_is_refused_until_it_is_released),
        SITE_TEST(no_certificate_gets_only_the_authority),
        SITE_TEST(neither_side_trusts_a_foreign_authority),
        SITE_TEST_WITH(a_portal_certificate_for_another_name_is_refused,
                       "hosts = portal.example.com"),
        SITE_TEST(a_certificate_outside_its_dates_is_told_so),
        SITE_TEST(each_kind_of_certificate_keeps_to_its_own_routes),
        SITE_TEST(a_signed_certificate_with_no_record_is_refused),
        SITE_TEST_WITH(repeated_refusals_are_logged_once_and_then_summed, "refusal_window = 1h"),
        SITE_TEST_WITH(a_summary_is_logged_when_its_window_ends, "refusal_window = 1s"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

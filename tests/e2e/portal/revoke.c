/* A revocation happens once, wholly, and for good, whatever goes wrong around it. */
#include "tests/support/net/raw.h"
#include "tests/support/net/relay.h"
#include "tests/support/seed.h"

#define MARIA "maria@example.com"

static int64_t revocations(struct site *site)
{
    return call_count(site->admin, "events", "type:device.revoked");
}

static void revoking_twice_keeps_the_first_reason_and_is_final(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    const char *path = device_route(laptop, "revoke");
    const json_t *first = call_post(site->admin, path, json_pack("{ss}", "reason", "lost"));
    const json_t *again = call_post(site->admin, path, json_pack("{ss}", "reason", "stolen"));
    assert_true(json_flag(first, "changed"));
    assert_false(json_flag(again, "changed"));
    assert_string_equal(json_text(again, "reason"), "lost");
    assert_string_equal(json_text(again, "blocked_by"), SITE_ADMIN);
    assert_int_equal(revocations(site), 1);

    assert_false(json_flag(device_change(site->admin, laptop, "hold"), "changed"));
    assert_refused(site->admin, device_route(laptop, "release"), json_object(), "conflict",
                   "maria-mbp is revoked, and that is final");
    assert_string_equal(device_status(laptop), "revoked");
}

static void many_devices_change_together_or_not_at_all(void **state)
{
    struct site *site = *state;
    const struct caller *one = seed_device(site, MARIA, "one", NULL);
    const struct caller *two = seed_device(site, MARIA, "two", NULL);
    assert_refused(site->admin, "/v1/devices/revoke",
                   json_pack("{s[sss]}", "ids", one->id, two->id, "dev_missing"), "not_found",
                   "there is no device \"dev_missing\"");
    assert_int_equal(call_count(site->admin, "devices", "status:active"), 2);
    assert_int_equal(revocations(site), 0);

    call_post(site->admin, "/v1/devices/revoke", json_pack("{s[ss]}", "ids", one->id, two->id));
    assert_int_equal(call_count(site->admin, "devices", "status:revoked"), 2);
    assert_int_equal(revocations(site), 2);
}

static const char *resolved(struct site *site, const char *name)
{
    const json_t *reply =
        call_post(site->admin, "/v1/devices/resolve", json_pack("{s[s]}", "names", name));
    return rows_column(site, json_object_get(reply, "rows"), "id");
}

static void a_name_resolves_to_one_device_or_lists_its_matches(void **state)
{
    struct site *site = *state;
    const struct caller *one = seed_device(site, MARIA, "laptop", "SERIAL1");
    seed_device(site, "nikos@example.com", "Laptop", "SERIAL2");
    seed_device(site, "olga@example.com", one->id, NULL);
    assert_string_equal(resolved(site, "serial1"), one->id);
    assert_string_equal(resolved(site, one->id), one->id);
    assert_refused(site->admin, "/v1/devices/resolve", json_pack("{s[s]}", "names", "laptop"),
                   "ambiguous", "nikos@example.com  SERIAL2");
    assert_refused(site->admin, "/v1/devices/resolve", json_pack("{s[s]}", "names", ""),
                   "not_found", "no device has");
}

static void a_replayed_request_gets_its_first_answer_and_changes_nothing(void **state)
{
    static const char key[] = "Idempotency-Key: one\r\n";
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    const char *hold = site_text(site, "POST %s", device_route(laptop, "hold"));
    assert_contains(raw_request(site->admin, hold, key, "{}"), "\"changed\":true");
    device_change(site->admin, laptop, "release");
    site_kill(site);
    site_start(site);

    assert_contains(raw_request(site->admin, hold, key, "{}"), "\"changed\":true");
    assert_string_equal(device_status(laptop), "active");
    assert_contains(raw_request(site->admin, hold, key, "{\"reason\":\"x\"}"),
                    "was used for another request");
    raw_request(seed_staff(site, "oncall@example.com", "security", NULL), hold, key, "{}");
    assert_string_equal(device_status(laptop), "held");
}

struct mishap {
    struct relay *relay;
    struct timer cutter;
    struct loop *loop;
};

static void cut_once_the_reply_is_lost(void *context)
{
    struct mishap *mishap = context;
    if (relay_swallowed_bytes(mishap->relay) > 0)
        relay_cut(mishap->relay);
    else
        timer_start(mishap->loop, &mishap->cutter, 5);
}

static json_t *revoke_and_lose_the_reply(const struct caller *laptop, enum api_effect effect,
                                         struct error *err)
{
    struct site *site = laptop->site;
    struct mishap mishap = {relay_start(site->port), .loop = site->loop};
    mishap.cutter = (struct timer){cut_once_the_reply_is_lost, .context = &mishap};
    struct caller *admin = site_caller_via(site->admin, relay_url(mishap.relay));
    call_get(admin, "/v1/whoami");
    relay_swallow_replies(mishap.relay);
    timer_start(site->loop, &mishap.cutter, 0);

    const struct api_request request = {device_route(laptop, "revoke"),
                                        site_keep(site, json_object()), effect, WAIT_TIMEOUT,
                                        .retry_timeout = WAIT_TIMEOUT};
    json_t *reply = site_keep(site, api_wait(admin->api, request, err));
    timer_stop(&mishap.cutter);
    assert_true(relay_swallowed_bytes(mishap.relay) > 0);
    relay_stop(mishap.relay);
    return reply;
}

static void a_lost_reply_is_asked_for_again_and_tells_what_happened(void **state)
{
    struct site *site = *state;
    AUTO_ERROR struct error err = {0};
    const json_t *reply = revoke_and_lose_the_reply(seed_device(site, MARIA, "maria-mbp", NULL),
                                                    API_CHANGES_ONCE, &err);
    assert_done(reply, &err);
    assert_true(json_flag(reply, "changed"));
    assert_int_equal(revocations(site), 1);
}

static void a_change_without_a_key_is_never_sent_twice(void **state)
{
    struct site *site = *state;
    AUTO_ERROR struct error err = {0};
    assert_null(
        revoke_and_lose_the_reply(seed_device(site, MARIA, "maria-mbp", NULL), API_CHANGES, &err));
    assert_int_equal(err.code, ERROR_OUTCOME_UNKNOWN);
    assert_int_equal(revocations(site), 1);
}

static void kill_9_loses_no_acknowledged_revocation(void **state)
{
    struct site *site = *state;
    for (int round = 1; round <= 5; round++) {
        struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
        device_change(site->admin, laptop, "revoke");
        site_kill(site);
        site_start(site);
        assert_refused(laptop, "/v1/whoami", NULL, "revoked", "has been revoked");
        assert_int_equal(revocations(site), round);
    }
}

static void a_refusal_that_follows_a_lost_reply_does_not_pass_for_the_outcome(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, MARIA, "maria-mbp", NULL);
    struct relay *relay = relay_start(site->port);
    const int64_t expiry = clock_now() + 4 * SECOND;
    struct caller *admin =
        site_caller_via(seed_redated(site->admin, expiry - HOUR, expiry), relay_url(relay));
    call_get(admin, "/v1/whoami");
    relay_swallow_replies(relay);
    struct mishap mishap = {relay, {cut_once_the_reply_is_lost, .context = &mishap}, site->loop};
    timer_start(site->loop, &mishap.cutter, expiry - clock_now());

    AUTO_ERROR struct error err = {0};
    assert_null(api_wait(admin->api,
                         (struct api_request){device_route(laptop, "revoke"),
                                              site_keep(site, json_object()), API_CHANGES_ONCE,
                                              WAIT_TIMEOUT, .retry_timeout = WAIT_TIMEOUT},
                         &err));
    timer_stop(&mishap.cutter);
    relay_stop(relay);
    assert_string_equal(device_status(laptop), "revoked");
    assert_int_equal(err.code, ERROR_OUTCOME_UNKNOWN);
}

static const char *added_vm(struct site *site, const char *name)
{
    json_t *vm = json_pack("{ssssss}", "name", name, "user", MARIA, "address", "127.0.0.1:2222");
    return json_text(call_post(site->admin, "/v1/vms", vm), "id");
}

static void an_id_means_its_own_vm_whatever_another_is_called(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    const char *id = added_vm(site, "first");
    added_vm(site, site_text(site, "VM%s", id + 2));
    const json_t *reply =
        call_post(site->admin, "/v1/vms/resolve", json_pack("{s[s]}", "names", id));
    assert_string_equal(rows_column(site, json_object_get(reply, "rows"), "id"), id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(revoking_twice_keeps_the_first_reason_and_is_final),
        SITE_TEST(many_devices_change_together_or_not_at_all),
        SITE_TEST(a_name_resolves_to_one_device_or_lists_its_matches),
        SITE_TEST(a_replayed_request_gets_its_first_answer_and_changes_nothing),
        SITE_TEST(a_lost_reply_is_asked_for_again_and_tells_what_happened),
        SITE_TEST(a_change_without_a_key_is_never_sent_twice),
        SITE_TEST(kill_9_loses_no_acknowledged_revocation),
        SITE_TEST(a_refusal_that_follows_a_lost_reply_does_not_pass_for_the_outcome),
        SITE_TEST(an_id_means_its_own_vm_whatever_another_is_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

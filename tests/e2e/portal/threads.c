/* Every lane of the portal's pool at once, for `make tsan`: most tests make one call at a time. */
#include "api/tail.h"
#include "base/crypto/pki.h"
#include "tests/support/seed.h"

enum {
    ROUNDS = 20
};

struct crowd {
    int waiting;
    int users_seen;
};

static void on_reply(void *context, UNUSED json_t *body, const struct error *err)
{
    struct crowd *crowd = context;
    if (err && err->code != ERROR_NO_CERTIFICATE)
        fail_msg("%s", err->cause);
    crowd->waiting--;
}

static void on_event(void *context, UNUSED json_t *event)
{
    ((struct crowd *)context)->users_seen++;
}

static void start_call(struct crowd *crowd, struct caller *caller, const char *path, json_t *body)
{
    api_send(caller->api, &(struct api_request){path, body, .timeout = WAIT_TIMEOUT,
                                                .done = on_reply, .context = crowd});
    json_decref(body);
    crowd->waiting++;
}

static void readers_writers_and_streams_run_side_by_side(void **state)
{
    struct site *site = *state;
    struct caller *laptop = seed_device(site, "maria@example.com", "mbp", NULL);
    struct caller *vm = seed_vm(site, "maria@example.com");
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    struct crowd crowd = {0};
    struct tail *tail =
        tail_start(site->admin->api, &(struct tail_request){"type:user.added target:crowd", "0",
                                                            .event = on_event, .context = &crowd});
    for (int round = 0; round < ROUNDS; round++) {
        for (const char *const *path =
                 WORDS("/v1/devices", "/v1/vms", "/v1/users?q=crowd", "/v1/events?q=time:%3E0:00",
                       "/v1/search?q=ma", "/v1/overview", "/v1/spend", "/v1/audit/checkpoint",
                       "/v1/audit/checkpoint", "/v1/users/maria@example.com/diagnosis");
             *path; path++)
            start_call(&crowd, site->admin, *path, NULL);
        start_call(&crowd, site->admin, "/v1/users",
                   json_pack("{ss}", "email", site_text(site, "crowd-%d@example.com", round)));
        start_call(&crowd, laptop, "/v1/whoami", NULL);
        start_call(&crowd, laptop, "/v1/device/renew", json_pack("{ss}", "csr", csr));
        start_call(&crowd, vm, "/v1/agent/sync", json_pack("{ss}", "actual", "running"));
        start_call(&crowd, site->stranger, "/v1/devices", NULL);
        while (crowd.waiting)
            loop_turn(site->loop);
    }
    WAIT_UNTIL(call_count(site->admin, "users", "crowd") == ROUNDS && crowd.users_seen >= ROUNDS);
    assert_int_equal(crowd.users_seen, ROUNDS);
    tail_stop(tail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SITE_TEST(readers_writers_and_streams_run_side_by_side)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Syncs with no news, which the writer takes only later and in batches. */
#include "tests/support/calls.h"
#include "tests/support/seed.h"

static json_t *sync_with(struct caller *vm, const json_t *state, const char *actual, int cpu)
{
    return call_post(vm, "/v1/agent/sync",
                     json_pack("{sOsOsssi}", "epoch", json_object_get(state, "epoch"), "version",
                               json_object_get(state, "version"), "actual", actual, "cpu_percent",
                               cpu));
}

static json_t *row_of(const struct caller *vm)
{
    return call_get(vm->site->admin, "/v1/vms/%s", vm->id);
}

static void gauges_arrive_soon_and_news_before_the_reply(void **state)
{
    struct site *site = *state;
    seed_user(site, "maria@example.com", NULL, NULL);
    struct caller *vm = seed_vm(site, "maria@example.com");
    const json_t *orders = call_post(vm, "/v1/agent/sync", json_pack("{ss}", "actual", "running"));
    sync_with(vm, orders, "running", 1);
    assert_string_equal(json_text(row_of(vm), "actual"), "running");
    assert_int_equal(json_number(row_of(vm), "cpu_percent"), 1);

    sync_with(vm, orders, "running", 42);
    WAIT_UNTIL(json_number(row_of(vm), "cpu_percent") == 42);

    sync_with(vm, orders, "running", 43);
    sync_with(vm, orders, "failed", 0);
    assert_string_equal(json_text(row_of(vm), "actual"), "failed");
    assert_int_equal(call_count(site->admin, "events", "type:vm.failed"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SITE_TEST(gauges_arrive_soon_and_news_before_the_reply)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

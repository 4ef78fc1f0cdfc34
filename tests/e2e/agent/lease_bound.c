/* A receipt's `locked_by` is never earlier than the end of a lease that the portal has granted. The
 * test plays the agent, so that it knows when each request was sent. */
#include "base/text.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

#define LEASE (2 * SECOND)

static const json_t *receipt_line(const struct caller *device)
{
    const json_t *reply = call_post(device->site->admin, "/v1/devices/receipts",
                                    json_pack("{s[s]}", "ids", device->id));
    return json_array_get(
        json_object_get(json_array_get(json_object_get(reply, "rows"), 0), "receipt"), 0);
}

/* With the `state` of an earlier reply, or NULL. It names no lease, so it is answered at once. */
static json_t *sync_request(const json_t *state)
{
    return json_pack("{sssIss}", "epoch", json_text(state, "epoch"), "version",
                     (json_int_t)json_number(state, "version"), "actual", "running");
}

static const json_t *sync_once(struct caller *vm, const json_t *state)
{
    return call_post(vm, "/v1/agent/sync", sync_request(state));
}

/* Leaves the VM on record as holding the lease that the portal grants. */
static const json_t *take_lease(struct caller *vm)
{
    const json_t *state = sync_once(vm, NULL);
    json_t *request = sync_request(state);
    json_object_set(request, "lease_ms", json_object_get(state, "lease_ms"));
    call_post(vm, "/v1/agent/sync", request);
    return state;
}

static void restart_with_lease(struct site *site, const char *lease)
{
    site_stop(site);
    expect_exit(START("sed", "-i", site_text(site, "s/^lease = .*/lease = %s/", lease),
                      site_path(site, "portal/portal.conf")),
                0, "");
    site_start(site);
}

static void no_lease_outlasts_the_bound_however_slow_the_commit_is(void **state)
{
    struct site *site = *state;
    const struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    struct caller *vm = seed_vm(site, VM_OWNER);
    /* This keeps the writer busy for seconds between writing a receipt and committing it. */
    tamper(site,
           "CREATE TABLE ballast AS WITH RECURSIVE numbers (n) AS"
           " (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 400) SELECT n FROM numbers;"
           "CREATE TRIGGER slowly AFTER INSERT ON receipts BEGIN"
           " SELECT total(a.n * b.n * c.n) FROM ballast a, ballast b, ballast c; END");
    const json_t *orders = take_lease(vm);

    AUTO_PROCESS struct process revoke =
        admin_start(site->admin, WORDS("sandbox-admin", "devices", "revoke", "lost", "--yes"));
    int64_t lease_ends = 0;
    for (;;) {
        const int64_t sent = clock_now();
        AUTO_ERROR struct error err = {0};
        AUTO_JSON json_t *request = sync_request(orders);
        AUTO_JSON json_t *reply = api_wait(
            vm->api, (struct api_request){"/v1/agent/sync", request, .timeout = 4 * WAIT_TIMEOUT},
            &err);
        assert_done(reply, &err);
        if (!json_flag(json_array_get(json_object_get(reply, "devices"), 0), "allowed"))
            break;
        lease_ends = sent + LEASE;
        assert_false(process_has_ended(&revoke));
    }
    const json_t *line = receipt_line(lost);
    assert_true(clock_now() - json_time(line, "started") > SECOND);
    assert_true(json_time(line, "locked_by") >= lease_ends);
}

static void a_longer_lease_counts_until_the_vm_says_that_it_holds_the_shorter(void **state)
{
    struct site *site = *state;
    const struct caller *first = seed_device(site, VM_OWNER, "first", NULL);
    const struct caller *second = seed_device(site, VM_OWNER, "second", NULL);
    struct caller *vm = seed_vm(site, VM_OWNER);
    const json_t *orders = take_lease(vm);

    /* The VM is granted an hour, and never gets to say that it holds it. */
    restart_with_lease(site, "1h");
    const int64_t sent = clock_now();
    assert_int_equal(json_number(sync_once(vm, orders), "lease_ms"), HOUR);
    restart_with_lease(site, "2s");
    sync_once(vm, orders);
    device_change(site->admin, first, "revoke");
    assert_true(json_time(receipt_line(first), "locked_by") >= sent + HOUR);

    take_lease(vm);
    device_change(site->admin, second, "revoke");
    assert_true(json_time(receipt_line(second), "locked_by") < clock_now() + MINUTE);
}

static void after_a_restore_no_time_is_promised_until_the_vm_has_reported(void **state)
{
    struct site *site = *state;
    const struct caller *first = seed_device(site, VM_OWNER, "first", NULL);
    const struct caller *second = seed_device(site, VM_OWNER, "second", NULL);
    struct caller *vm = seed_vm(site, VM_OWNER);
    const json_t *orders = take_lease(vm);
    const char *backup = host_backup(site, "b");
    restart_with_lease(site, "0");
    assert_int_equal(json_number(sync_once(vm, orders), "lease_ms"), 0);

    host_restore(site, backup);
    device_change(site->admin, first, "revoke");
    assert_int_equal(json_time(receipt_line(first), "locked_by"), 0);

    HOST(site, EXIT_DONE, "accept-risk", "--reason", "there is no export");
    take_lease(vm);
    device_change(site->admin, second, "revoke");
    assert_true(json_time(receipt_line(second), "locked_by") > 0);
}

/* Makes the receipts look as if they were written before a reboot, by a clock a year behind. */
static void pretend_reboot(struct site *site)
{
    tamper(site, "UPDATE receipts SET boot = 'earlier', started = started - 31536000000,"
                 " locked_by = locked_by - 31536000000,"
                 " deadline = iif(deadline, deadline - 31536000000, 0)");
}

static void a_wait_that_a_reboot_interrupted_is_counted_again_from_the_boot(void **state)
{
    struct site *site = *state;
    const struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    seed_vm(site, VM_OWNER);
    device_change(site->admin, lost, "revoke");
    site_stop(site);
    pretend_reboot(site);
    site_start(site);
    const int64_t booted = clock_now() - clock_steady();
    assert_in_range(json_time(receipt_line(lost), "locked_by"), booted + HOUR,
                    booted + HOUR + MINUTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST_WITH(no_lease_outlasts_the_bound_however_slow_the_commit_is, "lease = 2s"),
        SITE_TEST_WITH(a_longer_lease_counts_until_the_vm_says_that_it_holds_the_shorter,
                       "lease = 2s"),
        SITE_TEST_WITH(after_a_restore_no_time_is_promised_until_the_vm_has_reported, "lease = 2s"),
        SITE_TEST_WITH(a_wait_that_a_reboot_interrupted_is_counted_again_from_the_boot,
                       "lease = 1h"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

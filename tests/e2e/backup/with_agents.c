/* A restore under a running agent, whose versions, cut counts and reports are ahead of the store.
 */
#include "base/text.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

#define LEASE (2 * SECOND)

static bool gets_in(struct vm *vm, const char *key)
{
    AUTO_PROCESS struct process ssh = ssh_with_key(vm, key, NULL, "true");
    return process_wait(&ssh) == 0;
}

static const char *certified_key(const struct laptop *laptop)
{
    const char *key = laptop_new_key(laptop->vm->site);
    laptop_certify(laptop, key);
    return key;
}

static void a_laptop_revoked_since_the_backup_never_gets_back_in(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop kept = laptop_new(vm, VM_OWNER, "kept");
    const char *stolen_key = certified_key(&lost);
    const char *own_key = certified_key(&kept);
    AUTO_PROCESS struct process thief = laptop_open(&lost, "sleep 600");
    vm_await_sessions(vm, "status:open", 1);
    const char *backup = host_backup(site, "b");

    for (int i = 0; i < 2; i++) {
        device_change(site->admin, kept.device, "hold");
        device_change(site->admin, kept.device, "release");
    }
    device_change(site->admin, lost.device, "revoke");
    laptop_await_receipt(&lost);
    assert_int_equal(process_wait(&thief), SSH_FAILED);
    const char *sleeper = sleeper_new(site);
    AUTO_PROCESS struct process owner = laptop_open(&kept, sleeper);
    vm_await_sessions(vm, "status:open kept", 1);
    const char *export = host_export(site, "e.jsonl", NULL);

    host_restore(site, backup);
    const int64_t lapsed = clock_steady() + LEASE;
    process_wait_for(&vm->agent, "'sandbox-portal replay'");
    WAIT_UNTIL(clock_steady() > lapsed);
    assert_false(gets_in(vm, own_key));
    assert_false(gets_in(vm, stolen_key));
    expect_exit(laptop_start(&lost, "true"), SSH_FAILED, "restored from a backup");

    HOST(site, EXIT_DONE, "replay", export);
    laptop_await_receipt(&lost);
    assert_false(gets_in(vm, stolen_key));
    expect_exit(laptop_start(&lost, "true"), SSH_FAILED, "revoked");
    WAIT_UNTIL(gets_in(vm, own_key));
    vm_await_sessions(vm, "status:open", 1);
    assert_int_equal(call_count(site->admin, "sessions", "lost reason:portal_restored"), 1);
    assert_true(sleeper_runs(sleeper));

    /* Its first cut in this history, though the agent has counted two. */
    device_change(site->admin, kept.device, "hold");
    assert_int_equal(json_number(laptop_await_receipt(&kept), "sessions"), 1);
    assert_false(sleeper_runs(sleeper));
    assert_int_equal(process_wait(&owner), SSH_FAILED);
}

static void a_session_from_before_the_backup_goes_on_and_is_listed(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    AUTO_PROCESS struct process ssh = laptop_open(&laptop, "sleep 600");
    vm_await_sessions(vm, "status:open", 1);
    host_restore(vm->site, host_backup(vm->site, "b"));
    assert_int_equal(call_count(vm->site->admin, "sessions", "status:open"), 0);
    HOST(vm->site, EXIT_DONE, "accept-risk", "--reason", "nothing happened since");
    vm_await_sessions(vm, "status:open", 1);
    assert_false(process_has_ended(&ssh));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(a_laptop_revoked_since_the_backup_never_gets_back_in, "lease = 2s"),
        VM_TEST(a_session_from_before_the_backup_goes_on_and_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Why can't Maria connect? Each test really breaks one link between her laptop and her sandbox. */
#include "base/text.h"
#include "tests/support/diagnosis.h"
#include "tests/support/laptop.h"

static void nothing_is_wrong_and_then_her_vm_is_stopped(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    expect_diagnosis(vm->site, "", "none", "has not tried yet");
    AUTO_PROCESS struct process ssh = laptop_open(&laptop, "sleep 600");
    vm_await_sessions(vm, "status:open", 1);
    expect_diagnosis(vm->site, "", "none", "is connected now");
    assert_false(process_has_ended(&ssh));

    vm_change(vm, "stop");
    expect_diagnosis(vm->site, "vm", "vm_stopped", "vms start " VM_NAME);
    expect_diagnosis(vm->site, "vm", "vm_stopped",
                     site_text(vm->site, "was stopped by %s", vm_field(vm, "stopped_by")));
    expect_exit(START("sandbox-connect", "--dir", laptop.folder, "ssh", "--", "true"), EXIT_FAILED,
                "stopped");
    vm_change(vm, "start");
    vm_wait_until(vm, "running");
    expect_diagnosis(vm->site, "ssh", "ssh_refused", "sandbox-connect ssh " VM_NAME);
    laptop_output(&laptop, "true");
    WAIT_UNTIL(text_equal(diagnosed_cause(vm->site), "none"));
}

static void her_vm_has_not_joined_or_its_agent_was_never_started(void **state)
{
    struct vm *first = *state;
    laptop_new(first, VM_OWNER, "mbp");
    vm_stop(first);
    vm_change(first, "revoke");
    expect_diagnosis(first->site, "vm", "no_vm", "no sandbox yet");
    struct vm *vm = vm_add(first, "second", VM_OWNER);
    expect_diagnosis(vm->site, "vm", "vm_not_joined", "join command on second");
    vm_join(vm);
    expect_diagnosis(vm->site, "agent", "agent_silent", "never run");
}

static void her_sandbox_fails_to_start(void **state)
{
    struct vm *vm = *state;
    laptop_new(vm, VM_OWNER, "mbp");
    vm_stop(vm);
    vm_configure(vm, "sshd", "/nowhere/sshd");
    vm_launch(vm);
    vm_wait_until(vm, "failed");
    expect_diagnosis(vm->site, "vm", "vm_failed", "/nowhere/sshd");
}

/* The portal takes an agent for silent only after a while, and until then the laptop's failure
 * shows. */
static void her_laptop_cannot_reach_the_vm_whose_agent_has_died(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    vm_stop(vm);
    expect_exit(START("sandbox-connect", "--dir", laptop.folder, "ssh", "--", "true"), SSH_FAILED,
                "refused");
    WAIT_UNTIL(!text_equal(diagnosed_cause(vm->site), "none"));
    expect_diagnosis(vm->site, "ssh", "vm_not_reached",
                     site_text(vm->site, "127.0.0.1:%u", (unsigned)vm->port));
    WAIT_UNTIL(!text_equal(diagnosed_cause(vm->site), "vm_not_reached"));
    expect_diagnosis(vm->site, "agent", "agent_silent", "was last heard");
    assert_contains(ADMIN(vm->site->admin, "overview"), "1  Silent VMs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(nothing_is_wrong_and_then_her_vm_is_stopped),
        VM_TEST(her_vm_has_not_joined_or_its_agent_was_never_started),
        VM_TEST(her_sandbox_fails_to_start),
        VM_TEST(her_laptop_cannot_reach_the_vm_whose_agent_has_died),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

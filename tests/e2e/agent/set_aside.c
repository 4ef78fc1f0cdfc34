/* An ephemeral home is wiped only at an ordinary end. At any other it is set aside. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

#include <sys/stat.h>

#define SCRATCH "vm-scratch"

/* A laptop that has left files in a running, ephemeral sandbox. */
static struct laptop laptop_at_work(struct vm *first)
{
    struct vm *vm = vm_add_ephemeral(first, SCRATCH, VM_OWNER);
    vm_join(vm);
    vm_start(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    laptop_output(&laptop, "echo evidence | tee note /tmp/more");
    return laptop;
}

static const json_t *homes(struct vm *vm)
{
    return json_object_get(vm_row(vm), "set_aside");
}

static void stop_as_owner(const struct laptop *laptop)
{
    expect_exit(START("sandbox-connect", "--dir", laptop->folder, "stop", SCRATCH), 0, "stopped");
}

/* Returns the folder of the one home that is set aside. */
static const char *expect_set_aside(struct vm *vm, const char *because)
{
    WAIT_UNTIL(json_array_size(homes(vm)) == 1);
    const json_t *home = json_array_get(homes(vm), 0);
    assert_contains(json_text(home, "reason"), because);
    const char *folder = vm_path(vm, site_text(vm->site, "set-aside/%s", json_text(home, "id")));
    expect_exit(START("sh", "-c", "cat $0/home/note $0/tmp/more", folder), 0, "evidence\nevidence");
    struct stat status;
    assert_int_equal(stat(folder, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    assert_true(vm->mode->rootless || status.st_uid == 0);
    assert_int_equal(call_count(vm->site->admin, "events", "type:=vm.home_set_aside"), 1);
    return folder;
}

static void a_staff_stop_sets_it_aside_until_it_is_discarded(void **state)
{
    const struct laptop laptop = laptop_at_work(*state);
    struct vm *vm = laptop.vm;
    struct site *site = vm->site;
    laptop_output(&laptop, "chmod 0 .");
    vm_change(vm, "stop");
    const char *folder = expect_set_aside(vm, "staff stopped");
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "vms", "show", SCRATCH), "is kept until");
    vm_change(vm, "start");
    assert_string_equal(laptop_output(&laptop, "ls -A . /tmp | xargs; touch new"), ".: /tmp:\n");

    SAYS_AS(seed_staff(site, "h@example.com", "helpdesk", NULL), EXIT_REFUSED, "vms", "discard",
            SCRATCH, "--yes");
    SAYS_AS(site->admin, EXIT_DONE, "vms", "discard", SCRATCH, "--yes");
    WAIT_UNTIL(json_array_size(homes(vm)) == 0);
    assert_false(file_exists(folder));
    assert_int_equal(call_count(site->admin, "events", "type:=vm.home_discarded"), 1);
    assert_string_equal(laptop_output(&laptop, "ls"), "new\n");
}

static void a_staff_stop_that_the_agent_missed_sets_it_aside_too(void **state)
{
    struct vm *vm = laptop_at_work(*state).vm;
    vm_stop(vm);
    vm_change(vm, "stop");
    vm_change(vm, "start");
    vm_launch(vm);
    expect_set_aside(vm, "concerning its owner");
}

static void after_a_revocation_only_the_next_run_ends_with_a_wipe(void **state)
{
    const struct laptop lost = laptop_at_work(*state);
    struct vm *vm = lost.vm;
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    device_change(vm->site->admin, lost.device, "revoke");
    stop_as_owner(&other);
    expect_set_aside(vm, "concerning its owner");

    laptop_output(&other, "echo merger >note");
    stop_as_owner(&other);
    expect_exit(START("grep", "-rl", "merger", vm->folder), 1, "");
    assert_int_equal(json_array_size(homes(vm)), 1);
}

static void an_agents_restart_leaves_it_in_place(void **state)
{
    const struct laptop laptop = laptop_at_work(*state);
    vm_stop(laptop.vm);
    vm_start(laptop.vm);
    assert_string_equal(laptop_output(&laptop, "cat note"), "evidence\n");
    vm_kill(laptop.vm);
    vm_launch(laptop.vm);
    process_wait_for(&laptop.vm->agent, "the sandbox is running");
    vm_wait_until(laptop.vm, "running");
    assert_string_equal(laptop_output(&laptop, "cat note"), "evidence\n");
}

static void a_restart_of_the_host_sets_it_aside(void **state)
{
    const struct laptop laptop = laptop_at_work(*state);
    struct vm *vm = laptop.vm;
    vm_kill(vm);
    expect_exit(START("sed", "-i", "s/\"boot\":\"/&earlier/", vm_path(vm, "life.json")), 0, "");
    vm_launch(vm);
    expect_set_aside(vm, "host restarted");
    vm_wait_until(vm, "running");
    assert_string_equal(laptop_output(&laptop, "ls -A . /tmp | xargs"), ".: /tmp:\n");
}

static void a_restore_to_a_time_when_it_was_stopped_loses_nothing(void **state)
{
    const struct laptop laptop = laptop_at_work(*state);
    struct vm *vm = laptop.vm;
    stop_as_owner(&laptop);
    const char *backup = host_backup(vm->site, "b");
    laptop_output(&laptop, "echo evidence | tee note /tmp/more");
    host_restore(vm->site, backup);
    HOST(vm->site, EXIT_DONE, "accept-risk", "--reason", "no export");
    WAIT_UNTIL(text_equal(vm_field(vm, "wanted"), "running"));
    vm_await_policy(vm);
    assert_string_equal(laptop_output(&laptop, "cat note"), "evidence\n");

    /* The portal may have forgotten a hold, so this run no longer ends with a wipe. */
    stop_as_owner(&laptop);
    expect_set_aside(vm, "restored");
}

static void revoking_the_vm_sets_it_aside(void **state)
{
    struct vm *vm = laptop_at_work(*state).vm;
    vm_change(vm, "revoke");
    assert_int_equal(process_wait(&vm->agent), EXIT_REFUSED);
    expect_exit(START("sh", "-c", "cat $0/set-aside/*/home/note", vm->folder), 0, "evidence");
    expect_set_aside(vm, "VM was revoked");
}

static void it_expires_but_not_while_a_laptop_is_on_hold(void **state)
{
    const struct laptop laptop = laptop_at_work(*state);
    struct vm *vm = laptop.vm;
    device_change(vm->site->admin, laptop.device, "hold");
    vm_change(vm, "stop");
    const char *folder = expect_set_aside(vm, "staff stopped");
    WAIT_UNTIL(clock_now() > json_time(json_array_get(homes(vm), 0), "until") + SECOND);
    vm_change(vm, "start");
    vm_await_policy(vm);
    assert_true(file_exists(folder));
    device_change(vm->site->admin, laptop.device, "release");
    WAIT_UNTIL(json_array_size(homes(vm)) == 0);
    assert_false(file_exists(folder));
}

int main(void)
{
    const struct CMUnitTest once[] = {
        VM_TEST(a_staff_stop_that_the_agent_missed_sets_it_aside_too),
        VM_TEST(after_a_revocation_only_the_next_run_ends_with_a_wipe),
        VM_TEST(an_agents_restart_leaves_it_in_place),
        VM_TEST(a_restart_of_the_host_sets_it_aside),
        VM_TEST(a_restore_to_a_time_when_it_was_stopped_loses_nothing),
        VM_TEST(revoking_the_vm_sets_it_aside),
        VM_TEST_WITH(it_expires_but_not_while_a_laptop_is_on_hold, "set_aside_retention = 1s"),
    };
    const struct CMUnitTest containers[] = {
        VM_TEST(a_staff_stop_sets_it_aside_until_it_is_discarded)};
    return cmocka_run_group_tests(once, NULL, NULL) + VM_RUN_IN_MODES(containers, "container");
}

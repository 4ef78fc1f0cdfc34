/* A portal that has lost its recent past, and the VMs that remember it. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

#define ROLLED_BACK "type:=portal.rolled_back"

static const char *take_snapshot(struct site *site)
{
    const char *snapshot = site_path(site, "snapshot");
    site_stop(site);
    expect_exit(START("cp", "-a", site->portal_folder, snapshot), 0, "");
    site_start(site);
    return snapshot;
}

static void roll_back(struct site *site, const char *snapshot)
{
    site_kill(site);
    folder_remove(site->portal_folder);
    expect_exit(START("cp", "-a", snapshot, site->portal_folder), 0, "");
    site_start(site);
}

static void await_status(const struct laptop *laptop, const char *status)
{
    WAIT_UNTIL(text_equal(device_status(laptop->device), status));
}

static bool gets_in(const struct laptop *laptop)
{
    AUTO_PROCESS struct process ssh = laptop_start(laptop, "true");
    return process_wait(&ssh) == 0;
}

static void block(const struct laptop *laptop, const char *verb)
{
    device_change(laptop->vm->site->admin, laptop->device, verb);
    laptop_await_receipt(laptop);
}

static void after_a_rollback_the_portal_revokes_again_and_raises_an_alert(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop held = laptop_new(vm, VM_OWNER, "held");
    const struct laptop found = laptop_new(vm, VM_OWNER, "found");
    const char *snapshot = take_snapshot(site);
    const struct laptop later = laptop_new(vm, VM_OWNER, "later");
    block(&lost, "revoke");
    block(&later, "revoke");
    block(&held, "hold");
    block(&found, "hold");
    device_change(site->admin, found.device, "release");
    WAIT_UNTIL(gets_in(&found));
    const char *sleeper = sleeper_new(site);
    AUTO_PROCESS struct process owner = laptop_open(&found, sleeper);

    roll_back(site, snapshot);
    assert_false(gets_in(&lost));
    await_status(&lost, "revoked");
    assert_string_equal(device_status(later.device), "revoked");
    assert_string_equal(device_status(held.device), "held");
    assert_string_equal(device_status(found.device), "active");
    laptop_await_receipt(&lost);
    assert_int_equal(call_count(site->admin, "events", ROLLED_BACK), 1);
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "overview"), "rolled back");
    SAYS_AS(site->admin, EXIT_DONE, "audit", "verify");

    vm_await_sessions(vm, "status:open found", 1);
    assert_true(sleeper_runs(sleeper));
    device_change(site->admin, held.device, "release");
    WAIT_UNTIL(gets_in(&held));

    /* This history's first block of it, though the agent has carried out a first one before. */
    block(&found, "hold");
    assert_false(sleeper_runs(sleeper));
    assert_int_equal(process_wait(&owner), SSH_FAILED);
}

static void an_agent_remembers_across_its_own_restart(void **state)
{
    struct vm *vm = *state;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const char *snapshot = take_snapshot(vm->site);
    block(&lost, "revoke");
    vm_kill(vm);
    roll_back(vm->site, snapshot);
    assert_string_equal(device_status(lost.device), "active");
    vm_start(vm);
    await_status(&lost, "revoked");
    assert_false(gets_in(&lost));
}

static void a_restore_with_a_stale_export_revives_no_laptop(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const char *backup = host_backup(site, "b");
    const char *stale = host_export(site, "e.jsonl", NULL);
    block(&lost, "revoke");
    host_restore(site, backup);
    HOST(site, EXIT_DONE, "replay", stale);
    assert_false(gets_in(&lost));
    await_status(&lost, "revoked");
    assert_int_equal(call_count(site->admin, "events", ROLLED_BACK), 1);
}

static void a_suspension_a_stop_and_a_narrowed_egress_come_back_too(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    const char *snapshot = take_snapshot(site);
    SAYS_AS(site->admin, EXIT_DONE, "vms", "egress", VM_NAME, "none");
    vm_change(vm, "stop");
    SAYS_AS(site->admin, EXIT_DONE, "users", "suspend", VM_OWNER, "--yes");
    vm_await_policy(vm);

    roll_back(site, snapshot);
    await_status(&laptop, "held");
    assert_int_equal(call_count(site->admin, "users", "status:suspended"), 1);
    assert_string_equal(vm_field(vm, "stop"), "staff");
    assert_string_equal(vm_field(vm, "egress"), "none");
    SAYS_AS(site->admin, EXIT_DONE, "users", "restore", VM_OWNER, "--yes");
    vm_change(vm, "start");
    WAIT_UNTIL(gets_in(&laptop));
}

static void a_vm_that_was_added_since_the_snapshot_is_a_witness_too(void **state)
{
    struct vm *first = *state;
    struct site *site = first->site;
    struct caller *bobs = seed_device(site, "bob@example.com", "bobs", NULL);
    vm_stop(first);
    const char *snapshot = take_snapshot(site);
    struct vm *added = vm_add(first, "vm-bob", "bob@example.com");
    vm_join(added);
    vm_start(added);
    block(&(struct laptop){added, .device = bobs}, "revoke");

    roll_back(site, snapshot);
    WAIT_UNTIL(text_equal(device_status(bobs), "revoked"));
    assert_int_equal(call_count(site->admin, "events", ROLLED_BACK), 1);
    assert_int_equal(process_wait(&added->agent), EXIT_REFUSED);
}

static void a_receipt_from_before_the_rollback_was_noticed_is_asked_for_again(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm_make_lasting(vm);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    call_post(lost.device, "/v1/device/vms/stop", json_object());
    vm_wait_until(vm, "stopped");
    const char *snapshot = take_snapshot(site);
    const char *sleeper = sleeper_new(site);
    laptop_output(&lost, site_text(site, "setsid %s >/dev/null 2>&1 &", sleeper));
    vm_stop(vm);

    roll_back(site, snapshot);
    device_change(site->admin, lost.device, "revoke");
    vm_launch(vm);
    WAIT_UNTIL(call_count(site->admin, "events", "type:=device.cut") == 1);
    assert_false(sleeper_runs(sleeper));
}

static void a_revoked_vm_stays_revoked(void **state)
{
    struct vm *vm = *state;
    const char *snapshot = take_snapshot(vm->site);
    vm_change(vm, "revoke");
    assert_int_equal(process_wait(&vm->agent), EXIT_REFUSED);
    process_free(&vm->agent);

    roll_back(vm->site, snapshot);
    vm_launch(vm);
    assert_int_equal(process_wait(&vm->agent), EXIT_REFUSED);
    assert_string_equal(vm_field(vm, "status"), "revoked");
    assert_int_equal(call_count(vm->site->admin, "events", ROLLED_BACK), 1);
}

static void a_sandbox_that_was_started_since_the_snapshot_runs_on(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    call_post(laptop.device, "/v1/device/vms/stop", json_object());
    vm_wait_until(vm, "stopped");
    const char *snapshot = take_snapshot(site);
    const char *sleeper = sleeper_new(site);
    AUTO_PROCESS struct process ssh = laptop_open(&laptop, sleeper);

    roll_back(site, snapshot);
    vm_await_sessions(vm, "status:open", 1);
    vm_await_policy(vm);
    assert_string_equal(vm_field(vm, "wanted"), "running");
    assert_true(sleeper_runs(sleeper));
    assert_false(process_has_ended(&ssh));
}

static void what_no_vm_witnessed_can_be_replayed_from_an_export(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    struct caller *bobs = seed_device(site, "bob@example.com", "bobs", NULL);
    const char *snapshot = take_snapshot(site);
    device_change(site->admin, bobs, "revoke");
    SAYS_AS(site->admin, EXIT_DONE, "vms", "egress", VM_NAME, "none");
    vm_await_policy(vm);
    const char *export = host_export(site, "e.jsonl", NULL);

    roll_back(site, snapshot);
    WAIT_UNTIL(call_count(site->admin, "events", ROLLED_BACK) == 1);
    assert_string_equal(device_status(bobs), "active");
    HOST(site, EXIT_DONE, "replay", export);
    assert_string_equal(device_status(bobs), "revoked");
}

/* Has the agent's saved statement say something else, as whoever is root on the VM could. */
static void edit_statement(struct vm *vm, const char *from, const char *to)
{
    AUTO_JSON json_t *spool = json_load_file(vm_path(vm, "spool.json"), 0, NULL);
    json_t *witness = json_object_get(spool, "statement");
    assert_contains(json_text(witness, "statement"), from);
    AUTO_FREE char *edited =
        text_fill(json_text(witness, "statement"), (const char *const[][2]){{from, to}}, 1);
    json_set_text(witness, "statement", edited);
    assert_int_equal(json_dump_file(spool, vm_path(vm, "spool.json"), 0), 0);
}

static void an_altered_statement_changes_nothing_but_the_vm_still_refuses(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop kept = laptop_new(vm, VM_OWNER, "kept");
    const char *snapshot = take_snapshot(site);
    block(&lost, "revoke");
    vm_stop(vm);
    edit_statement(vm, lost.device->id, kept.device->id);

    roll_back(site, snapshot);
    vm_start(vm);
    process_wait_for(&site->portal, "did not sign");
    WAIT_UNTIL(gets_in(&kept));
    assert_false(gets_in(&lost));
    assert_int_equal(call_count(site->admin, "events", ROLLED_BACK), 0);
}

static void an_ordinary_restart_raises_no_alert(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    block(&laptop, "hold");
    vm_stop(vm);
    device_change(vm->site->admin, laptop.device, "release");
    site_kill(vm->site);
    site_start(vm->site);
    vm_start(vm);
    WAIT_UNTIL(gets_in(&laptop));
    assert_int_equal(call_count(vm->site->admin, "events", ROLLED_BACK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(after_a_rollback_the_portal_revokes_again_and_raises_an_alert),
        VM_TEST(an_agent_remembers_across_its_own_restart),
        VM_TEST(a_restore_with_a_stale_export_revives_no_laptop),
        VM_TEST(a_suspension_a_stop_and_a_narrowed_egress_come_back_too),
        VM_TEST(a_vm_that_was_added_since_the_snapshot_is_a_witness_too),
        VM_TEST(a_receipt_from_before_the_rollback_was_noticed_is_asked_for_again),
        VM_TEST(a_revoked_vm_stays_revoked),
        VM_TEST(a_sandbox_that_was_started_since_the_snapshot_runs_on),
        VM_TEST(what_no_vm_witnessed_can_be_replayed_from_an_export),
        VM_TEST(an_altered_statement_changes_nothing_but_the_vm_still_refuses),
        VM_TEST(an_ordinary_restart_raises_no_alert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

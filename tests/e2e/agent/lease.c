/* An agent that cannot reach the portal, and what the receipt says of it. */
#include "base/text.h"
#include "tests/support/files.h"
#include "tests/support/laptop.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEASE (2 * SECOND)
#define SHORT_LEASE "lease = 2s"
#define TICKING "while date +%s%3N; do sleep .02; done"

/* `sandbox-admin devices revoke`, which must exit so. Returns the VM's line of the receipt. */
static const json_t *revoke_by_command(const struct laptop *laptop, int exit_code)
{
    struct site *site = laptop->vm->site;
    AUTO_PROCESS struct process admin =
        RUN("sandbox-admin", "--portal", site->url, "--ca", site->ca_path, "--cert",
            site->admin->cert_path, "--key", site->admin->key_path, "devices", "revoke",
            laptop->device->id, "--yes", "-o", "json");
    if (admin.exit_code != exit_code)
        fail_msg("it exited with %d:\n%s%s", admin.exit_code, admin.out, admin.err);
    const json_t *rows = site_keep(site, json_loads(admin.out, 0, NULL));
    return json_array_get(json_object_get(json_array_get(rows, 0), "receipt"), 0);
}

/* When the sandbox wrote the latest tick that has reached the laptop. */
static int64_t latest_tick(struct process *ssh)
{
    process_has_ended(ssh);
    int64_t latest = 0;
    for (const char *line = ssh->out; line; line = strchr(line + 1, '\n')) {
        const int64_t tick = strtoll(line, NULL, 10);
        latest = GREATER(latest, tick);
    }
    return latest;
}

static void no_byte_passes_after_the_lease_and_contact_resumes_or_cuts(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm_use_relay(vm);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    const char *key = laptop_new_key(site);
    laptop_certify(&other, key);
    const char *typed = sleeper_new(site);
    const char *keyboard = fifo_new(site, "keyboard");
    AUTO_PROCESS struct process thief = laptop_open(&lost, TICKING);
    AUTO_PROCESS struct process owner = laptop_open(&other, TICKING);
    AUTO_PROCESS struct process typist =
        START("sh", "-c", "until ssh -F \"$0\" \"$1\" 'echo open; sh' <>\"$2\"; do :; done",
              other.config, VM_NAME, keyboard);
    process_wait_for(&typist, "open");

    vm_partition(vm);
    const int64_t lapse = clock_now() + LEASE;
    const json_t *line = revoke_by_command(&lost, 6);
    assert_string_equal(json_text(line, "status"), "unreachable");
    assert_in_range(json_time(line, "locked_by"), lapse / SECOND * SECOND, clock_now() + SECOND);
    assert_true(clock_now() > lapse);

    const int keys = open(keyboard, O_WRONLY | O_CLOEXEC);
    dprintf(keys, "%s\nexit 0\n", typed);
    close(keys);
    expect_exit(ssh_with_key(vm, key, NULL, "true"), SSH_FAILED, "kex_exchange");
    poll(NULL, 0, LEASE / 4);
    assert_true(latest_tick(&thief) <= lapse && latest_tick(&owner) <= lapse);
    assert_true(thief.pid && owner.pid);
    assert_false(sleeper_runs(typed));

    vm_reconnect(vm);
    assert_int_equal(json_number(laptop_await_receipt(&lost), "sessions"), 1);
    assert_int_equal(process_wait(&thief), SSH_FAILED);
    assert_true(latest_tick(&thief) <= lapse);
    WAIT_UNTIL(latest_tick(&owner) > lapse && sleeper_runs(typed));
}

static void a_hold_that_was_released_during_the_partition_still_cuts(void **state)
{
    struct vm *vm = *state;
    vm_use_relay(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = sleeper_new(vm->site);
    AUTO_PROCESS struct process ssh =
        laptop_open(&laptop, site_text(vm->site, "setsid %s & wait", detached));
    WAIT_UNTIL(sleeper_runs(detached));

    vm_partition(vm);
    device_change(vm->site->admin, laptop.device, "hold");
    device_change(vm->site->admin, laptop.device, "release");
    vm_reconnect(vm);
    assert_int_equal(json_number(laptop_await_receipt(&laptop), "sessions"), 1);
    assert_false(sleeper_runs(detached));
    assert_int_equal(process_wait(&ssh), SSH_FAILED);

    /* That cut is done with, and a later agent does not repeat it. */
    vm_make_lasting(vm);
    laptop_output(&laptop, site_text(vm->site, "setsid %s >/dev/null 2>&1 &", detached));
    WAIT_UNTIL(sleeper_runs(detached));
    vm_kill(vm);
    vm_start(vm);
    assert_string_equal(laptop_output(&laptop, "echo back"), "back\n");
    assert_true(sleeper_runs(detached));
}

static void a_restarted_agent_admits_nobody_until_it_has_heard_from_the_portal(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *key = laptop_new_key(vm->site);
    const char *account = vm_field(vm, "account");
    laptop_certify(&laptop, key);
    vm_stop(vm);
    site_stop(vm->site);
    vm_launch(vm);
    process_wait_for(&vm->agent, "cannot reach the portal");
    expect_exit(ssh_with_key(vm, key, account, "true"), SSH_FAILED, "kex_exchange");

    site_start(vm->site);
    process_wait_for(&vm->agent, "the sandbox is running");
    expect_exit(ssh_with_key(vm, key, account, "echo in"), 0, "in");
}

static void with_the_lease_off_work_goes_on_and_the_receipt_says_unbounded(void **state)
{
    struct vm *vm = *state;
    vm_use_relay(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_PROCESS struct process ssh = laptop_open(&laptop, TICKING);
    vm_partition(vm);
    assert_string_equal(json_text(revoke_by_command(&laptop, 6), "status"), "unbounded");
    const int64_t now = clock_now();
    WAIT_UNTIL(latest_tick(&ssh) > now);

    vm_reconnect(vm);
    laptop_await_receipt(&laptop);
    assert_int_equal(process_wait(&ssh), SSH_FAILED);
}

static void a_receipt_says_confirmed_and_a_stopped_vm_is_no_failure(void **state)
{
    struct vm *vm = *state;
    const struct laptop first = laptop_new(vm, VM_OWNER, "first");
    const struct laptop second = laptop_new(vm, VM_OWNER, "second");
    AUTO_PROCESS struct process ssh = laptop_open(&first, "sleep 600");
    const json_t *line = revoke_by_command(&first, 0);
    assert_string_equal(json_text(line, "status"), "confirmed");
    assert_int_equal(json_number(line, "sessions"), 1);
    assert_int_equal(process_wait(&ssh), SSH_FAILED);

    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    vm_stop(vm);
    assert_string_equal(json_text(revoke_by_command(&second, 0), "status"), "stopped");
}

static void reports_arrive_once_across_an_outage_a_crash_and_lost_replies(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm->lasting = true;
    vm_use_relay(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *key = laptop_new_key(site);
    const char *account = vm_field(vm, "account");
    laptop_certify(&laptop, key);

    /* The portal stores the first reports, but the agent never learns that. */
    laptop_output(&laptop, "true");
    vm_await_sessions(vm, "status:closed", 1);
    relay_swallow_replies(vm->relay);
    expect_exit(ssh_with_key(vm, key, account, "true"), 0, "");
    vm_await_sessions(vm, "", 2);
    site_kill(site);
    expect_exit(ssh_with_key(vm, key, account, "true"), 0, "");
    AUTO_PROCESS struct process left_open = ssh_with_key(vm, key, account, "echo open; sleep 600");
    process_wait_for(&left_open, "open");
    vm_kill(vm);

    site_start(site);
    vm_start(vm);
    vm_await_sessions(vm, "status:closed", 4);
    vm_kill(vm);
    vm_start(vm);
    assert_int_equal(call_count(site->admin, "sessions", ""), 4);
    assert_int_equal(call_count(site->admin, "sessions", "end_reason:agent_stopped"), 1);
    assert_int_equal(call_count(site->admin, "events", "type:session.opened"), 4);
    assert_int_equal(call_count(site->admin, "events", "type:session.closed"), 4);
}

static json_t *sync_again(struct caller *vm, const json_t *state, const char *run)
{
    return call_post(vm, "/v1/agent/sync",
                     json_pack("{sOsOsOssss}", "epoch", json_object_get(state, "epoch"), "version",
                               json_object_get(state, "version"), "lease_ms",
                               json_object_get(state, "lease_ms"), "actual", "running", "knows_run",
                               run));
}

static void the_reply_is_brief_only_if_neither_the_state_nor_the_run_has_changed(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, VM_OWNER, "mbp", NULL);
    struct caller *vm = seed_vm(site, VM_OWNER);
    const json_t *first = call_post(vm, "/v1/agent/sync", json_pack("{ss}", "actual", "running"));
    const char *run = json_text(first, "run");
    assert_true(json_flag(sync_again(vm, first, run), "unchanged"));
    assert_non_null(json_object_get(sync_again(vm, first, ""), "devices"));

    device_change(site->admin, laptop, "hold");
    const json_t *second = sync_again(vm, first, run);
    assert_false(json_flag(json_array_get(json_object_get(second, "devices"), 0), "allowed"));
    assert_int_equal(json_array_size(json_object_get(second, "devices")), 1);
    site_stop(site);
    site_start(site);
    assert_non_null(json_object_get(sync_again(vm, second, run), "policy"));
}

/* The VM with the highest number makes the fleet look large. */
static void an_idle_agent_of_a_large_fleet_keeps_its_lease_and_hears_of_a_revoke(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop kept = laptop_new(vm, VM_OWNER, "kept");
    seed_user(site, "other@example.com", NULL, NULL);
    seed_vm(site, "other@example.com");
    tamper(site, "UPDATE vms SET n = 10000 WHERE name = 'box'");
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    poll(NULL, 0, 2 * LEASE);
    AUTO_PROCESS struct process ssh = laptop_open(&lost, "sleep 600");
    vm_await_sessions(vm, "status:open", 1);
    assert_string_equal(json_text(revoke_by_command(&lost, EXIT_DONE), "status"), "confirmed");
    assert_int_not_equal(process_wait(&ssh), 0);
    AUTO_PROCESS struct process other = laptop_open(&kept, "sleep 600");
    vm_await_sessions(vm, "status:open", 1);
    assert_false(process_has_ended(&other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(no_byte_passes_after_the_lease_and_contact_resumes_or_cuts, SHORT_LEASE),
        VM_TEST(a_hold_that_was_released_during_the_partition_still_cuts),
        VM_TEST(a_restarted_agent_admits_nobody_until_it_has_heard_from_the_portal),
        VM_TEST_WITH(with_the_lease_off_work_goes_on_and_the_receipt_says_unbounded, "lease = 0"),
        SITE_TEST_WITH(the_reply_is_brief_only_if_neither_the_state_nor_the_run_has_changed,
                       SHORT_LEASE),
        VM_TEST_WITH(an_idle_agent_of_a_large_fleet_keeps_its_lease_and_hears_of_a_revoke,
                     SHORT_LEASE),
        VM_TEST(a_receipt_says_confirmed_and_a_stopped_vm_is_no_failure),
        VM_TEST_WITH(reports_arrive_once_across_an_outage_a_crash_and_lost_replies, "lease = 5m"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

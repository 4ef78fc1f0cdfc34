/* Only a VM's own report confirms a cut, and a receipt names what it cannot vouch for. */
#include "base/text.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

static const json_t *receipt_of(const struct caller *device)
{
    const json_t *reply = call_post(device->site->admin, "/v1/devices/receipts",
                                    json_pack("{s[s]}", "ids", device->id));
    return json_array_get(json_object_get(reply, "rows"), 0);
}

static const char *in_receipt(const struct caller *device, const char *list, const char *field)
{
    return rows_column(device->site, json_object_get(receipt_of(device), list), field);
}

static const char *cut_of(const struct caller *device)
{
    return json_text(receipt_of(device), "cut");
}

static void revoking_a_silent_vm_confirms_nothing_until_its_final_report(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm_use_relay(vm);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const char *sleeper = sleeper_new(site);
    AUTO_PROCESS struct process thief = laptop_open(&lost, sleeper);
    vm_await_sessions(vm, "status:open", 1);
    vm_partition(vm);
    device_change(site->admin, lost.device, "revoke");
    vm_change(vm, "revoke");

    assert_true(sleeper_runs(sleeper));
    assert_int_equal(call_count(site->admin, "devices", "cut:confirmed"), 0);
    assert_int_equal(call_count(site->admin, "devices", "cut:unconfirmed"), 1);
    assert_contains(ADMIN(site->admin, "overview"), "1  Unconfirmed revocations");
    assert_string_equal(in_receipt(lost.device, "not_known", "kind"), "vm_unconfirmed files");

    vm_reconnect(vm);
    WAIT_UNTIL(text_equal(cut_of(lost.device), "confirmed"));
    assert_false(sleeper_runs(sleeper));
    assert_int_equal(process_wait(&thief), SSH_FAILED);
    assert_contains(ADMIN(site->admin, "devices", "receipt", "lost"), "has since reported");
    assert_int_equal(call_count(site->admin, "sessions", "status:closed"), 1);
    assert_string_equal(vm_field(vm, "actual"), "stopped");
    assert_int_equal(process_wait(&vm->agent), EXIT_REFUSED);
}

static void a_vm_that_never_reports_stops_being_an_alarm_but_is_never_confirmed(void **state)
{
    struct site *site = *state;
    const struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    seed_vm(site, VM_OWNER);
    device_change(site->admin, lost, "revoke");
    tamper(site, "UPDATE receipts SET started = started - 8 * 86400000");
    assert_string_equal(cut_of(lost), "unconfirmed");
    ADMIN(site->admin, "vms", "revoke", "box", "--yes");
    assert_string_equal(cut_of(lost), "unknown");
    assert_int_equal(call_count(site->admin, "devices", "cut:unconfirmed,confirmed"), 0);
}

static void a_revoked_vm_is_listed_even_if_its_report_of_the_session_never_came(void **state)
{
    struct vm *vm = *state;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    laptop_certify(&lost, laptop_new_key(vm->site));
    vm_stop(vm);
    vm_change(vm, "revoke");
    const struct caller *later = seed_device(vm->site, VM_OWNER, "later", NULL);
    device_change(vm->site->admin, lost.device, "revoke");
    device_change(vm->site->admin, later, "revoke");
    assert_string_equal(in_receipt(lost.device, "receipt", "vm"), VM_NAME);
    assert_string_equal(cut_of(lost.device), "unconfirmed");
    assert_string_equal(in_receipt(later, "receipt", "vm"), "");
}

static void a_revoked_vm_may_send_one_final_report_and_nothing_else(void **state)
{
    struct site *site = *state;
    seed_device(site, VM_OWNER, "mbp", NULL);
    struct caller *vm = seed_vm(site, VM_OWNER);
    const char *path = "/v1/agent/final-report";
    assert_refused(vm, path, json_object(), "conflict", "has not been revoked");
    ADMIN(site->admin, "vms", "revoke", "box", "--yes");
    assert_refused(vm, "/v1/agent/sync", json_pack("{ss}", "actual", "stopped"), "revoked", "");

    json_t *visit = json_pack("{s[{sisssssi}]}", "reports", "seq", 1, "type", "egress", "host",
                              "example.com", "count", 1);
    assert_true(json_flag(call_post(vm, path, visit), "changed"));
    assert_false(json_flag(call_post(vm, path, json_object()), "changed"));
    assert_int_equal(call_count(site->admin, "hosts", ""), 1);
    assert_int_equal(call_count(site->admin, "events", "type:vm.stopped"), 1);
}

static void another_laptops_programs_are_a_gap_until_the_sandbox_has_stopped(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop first = laptop_new(vm, VM_OWNER, "first");
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop kept = laptop_new(vm, VM_OWNER, "kept");
    assert_lacks(ADMIN(site->admin, "devices", "revoke", "first", "--yes"), "tmux");
    assert_string_equal(in_receipt(first.device, "not_known", "kind"), "files");

    AUTO_PROCESS struct process owner = laptop_open(&kept, "sleep 600");
    assert_contains(ADMIN(site->admin, "devices", "revoke", "lost", "--yes"),
                    "another laptop's tmux or shell on " VM_NAME);
    assert_string_equal(in_receipt(lost.device, "not_known", "kind"), "other_laptops files");
    assert_false(process_has_ended(&owner));
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    assert_string_equal(in_receipt(lost.device, "not_known", "kind"), "files");
}

static void a_vm_added_since_the_backup_is_a_gap_and_a_replay_names_it(void **state)
{
    struct site *site = *state;
    const struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    const struct caller *revoked = seed_device(site, VM_OWNER, "revoked", NULL);
    const char *backup = host_backup(site, "b");
    struct caller *vm = seed_vm(site, VM_OWNER);
    device_change(site->admin, revoked, "revoke");
    const char *export = host_export(site, "e.jsonl", NULL);

    host_restore(site, backup);
    assert_contains(ADMIN(site->admin, "devices", "revoke", "lost", "--yes"),
                    "restored from a backup. A VM added from ");
    assert_string_equal(in_receipt(lost, "not_known", "kind"), "lost_period");
    assert_string_equal(cut_of(lost), "unknown");

    HOST(site, EXIT_DONE, "replay", export);
    assert_string_equal(in_receipt(lost, "receipt", "vm"), "box");
    assert_string_equal(in_receipt(revoked, "receipt", "vm"), "box");
    assert_int_equal(call_count(site->admin, "devices", "cut:unconfirmed"), 2);
    call_post(vm, "/v1/agent/final-report", json_object());
    assert_string_equal(in_receipt(lost, "receipt", "status"), "stopped");
    assert_contains(ADMIN(site->admin, "audit", "verify"), "intact");

    const struct caller *later = seed_device(site, VM_OWNER, "later", NULL);
    device_change(site->admin, later, "revoke");
    assert_string_equal(cut_of(later), "confirmed");
}

static void what_vms_had_reported_by_the_backup_does_not_count_after_a_restore(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop held = laptop_new(vm, VM_OWNER, "held");
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    vm_add(vm, "vm-pending", VM_OWNER);
    device_change(site->admin, held.device, "hold");
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    WAIT_UNTIL(text_equal(cut_of(held.device), "confirmed"));

    host_restore(site, host_backup(site, "b"));
    assert_string_equal(vm_field(vm, "actual"), "unknown");
    assert_string_equal(cut_of(held.device), "unconfirmed");
    device_change(site->admin, lost.device, "revoke");
    assert_string_equal(in_receipt(lost.device, "receipt", "vm"), VM_NAME " vm-pending");
    assert_lacks(in_receipt(lost.device, "receipt", "status"), "stopped");

    HOST(site, EXIT_DONE, "accept-risk", "--reason", "nothing happened since");
    WAIT_UNTIL(text_starts_with(in_receipt(held.device, "receipt", "status"), "confirmed"));
}

static void a_session_that_a_restore_closed_is_unknown_until_its_vm_reports(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    AUTO_PROCESS struct process ssh = laptop_open(&laptop, "sleep 600");
    vm_await_sessions(vm, "status:open", 1);
    host_restore(vm->site, host_backup(vm->site, "b"));
    assert_string_equal(rows_column(vm->site, call_rows(vm->site->admin, "sessions", ""), "status"),
                        "unknown");
    assert_false(process_has_ended(&ssh));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(revoking_a_silent_vm_confirms_nothing_until_its_final_report),
        SITE_TEST(a_vm_that_never_reports_stops_being_an_alarm_but_is_never_confirmed),
        VM_TEST(a_revoked_vm_is_listed_even_if_its_report_of_the_session_never_came),
        SITE_TEST(a_revoked_vm_may_send_one_final_report_and_nothing_else),
        VM_TEST(another_laptops_programs_are_a_gap_until_the_sandbox_has_stopped),
        SITE_TEST(a_vm_added_since_the_backup_is_a_gap_and_a_replay_names_it),
        VM_TEST(what_vms_had_reported_by_the_backup_does_not_count_after_a_restore),
        VM_TEST(a_session_that_a_restore_closed_is_unknown_until_its_vm_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

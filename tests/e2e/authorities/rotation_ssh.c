/* A rotation under a real agent and OpenSSH. */
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/laptop.h"
#include "tests/support/organisation.h"
#include "tests/support/rotation.h"
#include "tests/support/staff.h"

static size_t lines_in(struct site *site, const char *path)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, staff_read(site, path), "\n");
    return lines.count;
}

static void a_session_outlasts_a_rotation_to_a_subordinate(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    const char *known_hosts = site_path(site, "mbp/known_hosts");
    const char *old_hosts = staff_read(site, known_hosts);
    const char *old_key = laptop_new_key(site);
    laptop_certify(&laptop, old_key);

    /* It exchanges keys again and again, which shows the host's certificate each time. */
    AUTO_PROCESS struct process ssh =
        START("ssh", "-F", laptop.config, "-oRekeyLimit=1K", VM_NAME,
              "until [ -e stop ]; do seq 200; sleep .1; done; echo whole");
    process_wait_for(&ssh, "200\n");

    org_issue(site, "root", "/CN=Root", ORG_AUTHORITY, NULL);
    org_sign(site, "sub", ADMIN(site->admin, "authorities", "request"), ORG_AUTHORITY, "root", 365);
    rotation_start(site, org_chain(site, WORDS("sub", "root")));
    WAIT_UNTIL(text_equal(stragglers(site), "mbp"));
    assert_int_equal(lines_in(site, vm_path(vm, "sshd/authorities")), 2);
    assert_string_equal(laptop_output(&laptop, "echo during"), "during\n");
    assert_string_equal(stragglers(site), "");
    expect_exit(ssh_with_key(vm, old_key, NULL, "echo in"), 0, "in");

    rotation_finish(site);
    assert_string_equal(laptop_output(&laptop, "echo after"), "after\n");
    assert_int_equal(lines_in(site, known_hosts), 1);
    assert_string_not_equal(staff_read(site, known_hosts), old_hosts);
    WAIT_UNTIL(certificates_in(site, vm_path(vm, "ca.pem")) == 1);
    expect_exit(ssh_with_key(vm, old_key, NULL, "true"), SSH_FAILED, "Permission denied");

    assert_false(process_has_ended(&ssh));
    laptop_output(&laptop, "touch stop");
    assert_int_equal(process_wait(&ssh), 0);
    assert_contains(ssh.out, "whole");
}

static void a_vm_that_was_off_comes_back_with_the_new_ca_file(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    vm_stop(vm);
    rotation_start(site, NULL);
    TOOL(site, "sandbox-connect", "--dir", laptop.folder, "status");
    assert_contains(rotation_finish(site), "locking out 1 VM");

    TOOL(site, "cp", site->ca_path, vm_path(vm, "ca.pem"));
    vm_start(vm);
    assert_string_equal(laptop_output(&laptop, "echo back"), "back\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(a_session_outlasts_a_rotation_to_a_subordinate),
        VM_TEST(a_vm_that_was_off_comes_back_with_the_new_ca_file),
    };
    return VM_RUN_IN_MODES(tests, "rootless container");
}

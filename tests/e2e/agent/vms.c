/* A VM's life: joining, renewing, failing and being revoked. */
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/support/laptop.h"

#include <signal.h>
#include <sys/stat.h>

#define JOIN(vm, ...)                                                                              \
    START("sandbox-agent", "join", "--dir", site_path((vm)->site, "by-hand"), "--portal",          \
          (vm)->site->url, "--ca", (vm)->site->ca_path, "--token", (vm)->token, __VA_ARGS__)

static void a_token_joins_once_and_a_mistake_does_not_spend_it(void **state)
{
    struct vm *first = *state;
    struct vm *vm = vm_add(first, "vm-2", VM_OWNER);
    const char *busy = site_path(vm->site, "by-hand");
    expect_exit(START("sh", "-c", "mkdir -m 755 \"$0\"; touch \"$0/x\"", busy), 0, "");
    expect_exit(JOIN(vm, "--kind", "container"), EXIT_FAILED, "is not this user's alone");
    folder_remove(busy);
    expect_exit(JOIN(vm, "--kind", "jail"), EXIT_USAGE, "container and vm");
    expect_exit(JOIN(vm, "--account", "nobody"), EXIT_USAGE, "--kind vm");
    expect_exit(JOIN(vm, "--kind", "vm", "--account", "root"), EXIT_FAILED, "privileged");
    expect_exit(JOIN(vm, "--kind", "vm", "--account", "no-such"), EXIT_FAILED, "no account");
    expect_exit(vm_try_join(vm, first->token), EXIT_REFUSED, "token");
    assert_string_equal(vm_field(vm, "status"), "pending");

    expect_exit(vm_try_join(vm, vm->token), 0, "Joined as vm-2, the sandbox of " VM_OWNER);
    expect_exit(vm_try_join(vm, vm->token), EXIT_FAILED, "has joined already");
    expect_exit(JOIN(vm, "--kind", "container"), EXIT_REFUSED, "token");
    const char *const secrets[] = {".", "vm.pem", "sshd/host_key"};
    for (size_t i = 0; i < COUNT(secrets); i++) {
        struct stat status = {0};
        assert_int_equal(stat(vm_path(vm, secrets[i]), &status), 0);
        assert_int_equal(status.st_mode & 077, 0);
    }
}

static void a_folder_has_one_agent_and_needs_to_have_joined(void **state)
{
    struct vm *vm = *state;
    expect_exit(START("sandbox-agent", "run", "--dir", vm->folder, "--listen", "127.0.0.1:0"),
                EXIT_FAILED, "another agent is using");
    expect_exit(START("sandbox-agent", "run", "--dir", site_path(vm->site, "none"), "--listen",
                      "127.0.0.1:0"),
                EXIT_REFUSED, "'sandbox-agent join' first");
}

static int64_t expiry_of(struct vm *vm)
{
    AUTO_ERROR struct error err = {0};
    AUTO_WIPE char *pem = file_read(vm_path(vm, "vm.pem"), &err);
    assert_done(pem, &err);
    AUTO_CERT X509 *cert = cert_from_pem(pem);
    return cert_not_after(cert);
}

static void a_vm_renews_by_itself_even_after_it_was_off_past_its_expiry(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const int64_t first = expiry_of(vm);
    WAIT_UNTIL(expiry_of(vm) > first);
    vm_stop(vm);
    const int64_t last = expiry_of(vm);
    WAIT_UNTIL(clock_now() > last + SECOND);

    site_stop(site);
    expect_exit(
        START("sed", "-i", "/^vm_certificate_life/d", site_path(site, "portal/portal.conf")), 0,
        "");
    site_start(site);
    vm_start(vm);
    assert_true(expiry_of(vm) > clock_now() + DAY);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    assert_string_equal(laptop_output(&laptop, "echo in"), "in\n");
}

static void a_revoked_vm_ends_everything_and_cannot_come_back(void **state)
{
    struct vm *vm = *state;
    vm_make_lasting(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = sleeper_new(vm->site);
    AUTO_PROCESS struct process ssh =
        laptop_open(&laptop, site_text(vm->site, "setsid %s & wait", detached));
    WAIT_UNTIL(sleeper_runs(detached));

    vm_change(vm, "revoke");
    assert_int_equal(process_wait(&vm->agent), EXIT_REFUSED);
    assert_contains(vm->agent.err, "this VM has been revoked");
    assert_false(sleeper_runs(detached));
    assert_int_equal(process_wait(&ssh), SSH_FAILED);
    vm_launch(vm);
    assert_int_equal(process_wait(&vm->agent), EXIT_REFUSED);
}

static void a_sandbox_that_cannot_start_says_why_and_still_confirms_cuts(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    vm_stop(vm);
    vm_configure(vm, "sshd", "/no/such/sshd");
    vm_launch(vm);
    vm_wait_until(vm, "failed");
    assert_contains(vm_field(vm, "detail"), "no sshd at /no/such/sshd. Install OpenSSH's server");
    expect_exit(laptop_start(&laptop, "true"), SSH_FAILED, "failed to start");
    device_change(vm->site->admin, laptop.device, "revoke");
    laptop_await_receipt(&laptop);

    vm_stop(vm);
    process_free(&vm->agent);
    vm->agent = process_start((struct launch){
        WORDS("sandbox-agent", "run", "--dir", vm->folder, "--listen", "127.0.0.1:0"),
        .environment = WORDS("PATH=/no/such/folder")});
    process_wait_for(&vm->agent, "the package is bubblewrap");
    assert_lacks(vm->agent.err, "listening on 127.0.0.1:0");
}

static void where_user_namespaces_are_forbidden_the_agent_says_so(void **state)
{
    struct vm *vm = *state;
    vm_stop(vm);
    AUTO_PROCESS struct process confined =
        START("bwrap", "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000",
              "--dev-bind", "/", "/", vm->program, "run", "--dir", vm->folder, "--listen",
              "127.0.0.1:0", "--ephemeral");
    vm_wait_until(vm, "failed");
    assert_contains(vm_field(vm, "detail"), "Allow unprivileged user namespaces");
    process_signal(&confined, SIGKILL);
    expect_exit(START("flock", vm->folder, "true"), 0, "");
}

static void an_ephemeral_agent_clears_up_when_its_parent_is_killed(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    vm_stop(vm);
    AUTO_PROCESS struct process parent =
        START("sh", "-c", "\"$0\" run --dir \"$1\" --listen \"$2\" --ephemeral & wait", vm->program,
              vm->folder, vm_field(vm, "address"));
    process_wait_for(&parent, "the sandbox is running");
    const char *detached = sleeper_new(vm->site);
    laptop_output(&laptop, site_text(vm->site, "setsid %s >/dev/null 2>&1 &", detached));
    WAIT_UNTIL(sleeper_runs(detached));

    process_signal(&parent, SIGKILL);
    expect_exit(START("flock", vm->folder, "true"), 0, "");
    assert_false(sleeper_runs(detached));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(a_token_joins_once_and_a_mistake_does_not_spend_it),
        VM_TEST(a_folder_has_one_agent_and_needs_to_have_joined),
        VM_TEST_WITH(a_vm_renews_by_itself_even_after_it_was_off_past_its_expiry,
                     "vm_certificate_life = 2s"),
        VM_TEST(a_revoked_vm_ends_everything_and_cannot_come_back),
        VM_TEST(a_sandbox_that_cannot_start_says_why_and_still_confirms_cuts),
        VM_TEST(where_user_namespaces_are_forbidden_the_agent_says_so),
        VM_TEST(an_ephemeral_agent_clears_up_when_its_parent_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Who gets through the gate, and who does not. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/laptop.h"
#include "tests/support/net/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DENIED "Permission denied (publickey)"
#define CONNECT(laptop, ...) START("sandbox-connect", "--dir", (laptop).folder, __VA_ARGS__)

static const char *certified_key(const struct laptop *laptop)
{
    const char *key = laptop_new_key(laptop->vm->site);
    laptop_certify(laptop, key);
    return key;
}

static void a_laptop_gets_in_with_no_prompt_and_its_session_is_recorded(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_PROCESS struct process ssh = process_run((struct launch){
        WORDS("sandbox-connect", "--dir", laptop.folder, "ssh", "--", "cat; exit 7"),
        .input = "hi\n"});
    assert_string_equal(ssh.err, "");
    assert_string_equal(ssh.out, "hi\n");
    assert_int_equal(ssh.exit_code, 7);

    vm_await_sessions(vm, "status:closed", 1);
    const json_t *session = json_array_get(call_rows(vm->site->admin, "sessions", ""), 0);
    assert_string_equal(json_text(session, "device"), laptop.device->id);
    assert_string_equal(json_text(session, "address"), "127.0.0.1");
    assert_string_equal(json_text(session, "end_reason"), "closed");
    assert_true(json_number(session, "bytes_in") > 0 && json_number(session, "bytes_out") > 0);
}

static void openssh_and_openssl_accept_what_the_authorities_issue(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_PROCESS struct process user =
        RUN("ssh-keygen", "-Lf", site_text(site, "%s-cert.pub", certified_key(&laptop)));
    assert_contains(user.out, "user certificate");
    assert_contains(user.out, site_text(site, "Key ID: \"%s\"", laptop.device->id));
    assert_contains(user.out, site_text(site, " %s@%s\n", laptop.device->id, vm->id));
    assert_contains(user.out, "permit-pty");
    assert_lacks(user.out, "forwarding");

    AUTO_PROCESS struct process host =
        RUN("ssh-keygen", "-Lf", vm_path(vm, "sshd/host_key-cert.pub"));
    assert_contains(host.out, "host certificate");
    assert_contains(host.out, site_text(site, " %s\n", vm->id));
    expect_exit(START("openssl", "verify", "-x509_strict", "-purpose", "sslclient", "-CAfile",
                      site->ca_path, vm_path(vm, "vm.pem")),
                0, ": OK");
}

static void a_certificate_minted_before_the_revocation_opens_nothing(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *key = certified_key(&laptop);
    const char *planted = laptop_new_key(site);
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *line = file_read(site_text(site, "%s.pub", planted), &err);
    expect_exit(ssh_with_key(vm, key, NULL,
                             site_text(site, "mkdir .ssh; echo '%s' >.ssh/authorized_keys", line)),
                0, "");
    expect_exit(ssh_with_key(vm, planted, NULL, "true"), SSH_FAILED, DENIED);

    device_change(site->admin, laptop.device, "revoke");
    laptop_await_receipt(&laptop);
    expect_exit(ssh_with_key(vm, planted, NULL, "true"), SSH_FAILED, DENIED);
    expect_exit(ssh_with_key(vm, key, NULL, "true"), SSH_FAILED, DENIED);
    expect_exit(ssh_with_key(vm, key, NULL, "true"), SSH_FAILED, DENIED);
    expect_exit(CONNECT(laptop, "ssh", "--", "true"), EXIT_REFUSED, "revoked");
    WAIT_UNTIL(call_count(site->admin, "events", "type:session.refused") > 0);
    vm_stop(vm);
    const json_t *alerts = call_rows(site->admin, "events", "type:session.refused");
    assert_int_equal(json_array_size(alerts), 1);
    assert_string_equal(json_text(json_array_get(alerts, 0), "address"), "127.0.0.1");
}

static void a_certificate_opens_one_vm_and_other_people_notice_nothing(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    seed_user(site, "nikos@example.com", NULL, NULL);
    struct vm *second = vm_add(vm, "vm-maria-2", VM_OWNER);
    struct vm *his = vm_add(vm, "vm-nikos", "nikos@example.com");
    for (struct vm *each = vm->next; each; each = each->next) {
        vm_join(each);
        vm_start(each);
    }
    const struct laptop maria = laptop_new(second, VM_OWNER, "maria");
    const struct laptop nikos = laptop_new(his, "nikos@example.com", "nikos");
    const char *key = certified_key(&maria);
    expect_exit(ssh_with_key(second, key, NULL, "echo in"), 0, "in");
    expect_exit(ssh_with_key(second, key, "root", "true"), SSH_FAILED, DENIED);
    expect_exit(ssh_with_key(vm, key, NULL, "true"), SSH_FAILED, DENIED);
    expect_exit(ssh_with_key(his, key, NULL, "true"), SSH_FAILED, DENIED);
    expect_exit(CONNECT(maria, "ssh", "vm-nikos", "--", "true"), EXIT_NOT_FOUND, "no VM called");

    const char *work = sleeper_new(site);
    AUTO_PROCESS struct process ssh = laptop_open(&nikos, work);
    device_change(site->admin, maria.device, "revoke");
    laptop_await_receipt(&maria);
    WAIT_UNTIL(sleeper_runs(work));
    assert_false(process_has_ended(&ssh));
    assert_int_equal(call_count(site->admin, "events", "type:session.refused"), 0);
}

/* Each round blocks the laptop at a later stage of its logins. */
static void logins_minting_and_renewal_that_race_a_revocation_never_win(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    for (int round = 0; round < 4; round++) {
        const struct laptop laptop = laptop_new(vm, VM_OWNER, site_text(site, "laptop-%d", round));
        const char *key = certified_key(&laptop);
        const char *sleeper = sleeper_new(site);
        const char *command = site_text(site, "setsid %s & echo open; wait", sleeper);
        struct process racers[] = {
            ssh_with_key(vm, key, NULL, command), ssh_with_key(vm, key, NULL, command),
            ssh_with_key(vm, key, NULL, command), laptop_start(&laptop, command)};
        AUTO_PROCESS struct process renewal = CONNECT(laptop, "renew");
        if (round == 1)
            WAIT_UNTIL(process_has_ended(&racers[0]) || strstr(racers[0].err, "known hosts"));
        else if (round == 2)
            process_wait_for(&vm->agent, site_text(site, "opened\" device=%s", laptop.device->id));
        else if (round == 3)
            process_wait_for(&racers[0], "open");

        device_change(site->admin, laptop.device, "revoke");
        laptop_await_receipt(&laptop);
        assert_false(sleeper_runs(sleeper));
        for (size_t i = 0; i < COUNT(racers); i++)
            expect_exit(racers[i], SSH_FAILED, "");
        assert_false(sleeper_runs(sleeper));
        process_wait(&renewal);
        expect_exit(CONNECT(laptop, "ssh", "--", "true"), EXIT_REFUSED, "revoked");
    }
}

/* The old file stands for one that sshd read a moment before the revocation came. */
static void a_login_that_sshd_accepted_too_late_runs_nothing(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *key = certified_key(&laptop);
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *old = file_read(vm_path(vm, "sshd/principals"), &err);
    device_change(vm->site->admin, laptop.device, "revoke");
    laptop_await_receipt(&laptop);
    assert_done(file_write(vm_path(vm, "sshd/principals"), old, FILE_PUBLIC, &err), &err);

    expect_exit(ssh_with_key(vm, key, NULL, "touch ran"), SSH_FAILED, "");
    WAIT_UNTIL(call_count(vm->site->admin, "events", "type:session.refused") == 1);
    assert_false(file_exists(vm_path(vm, "home/ran")));
    assert_int_equal(call_count(vm->site->admin, "sessions", ""), 0);
}

static bool greets(int fd)
{
    char text[256] = "";
    return recv(fd, text, sizeof text - 1, 0) > 0 && text_starts_with(text, "SSH-2.0-");
}

static void callers_that_have_not_logged_in_are_few_and_a_cut_drops_them(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    int waiting[10];
    for (size_t i = 0; i < COUNT(waiting); i++) {
        waiting[i] = socket_connect(vm->port);
        assert_true(greets(waiting[i]));
    }
    const int one_more = socket_connect(vm->port);
    assert_false(greets(one_more));
    close(one_more);

    device_change(vm->site->admin, laptop.device, "hold");
    assert_int_equal(json_number(laptop_await_receipt(&laptop), "sessions"), 0);
    for (size_t i = 0; i < COUNT(waiting); i++) {
        char byte = 0;
        assert_int_equal(recv(waiting[i], &byte, 1, 0), -1);
        assert_int_equal(errno, ECONNRESET);
        close(waiting[i]);
    }
}

static void a_user_name_cannot_begin_a_message_of_sshds(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_PROCESS struct process ssh =
        ssh_with_key(vm, certified_key(&laptop), "x\nAccepted publickey for sandbox", "true");
    assert_int_equal(process_wait(&ssh), SSH_FAILED);

    /* A newer client refuses to send such a name. */
    if (strstr(ssh.err, DENIED))
        process_wait_for(&vm->agent, "Connection closed by invalid user x");
    assert_int_equal(call_count(vm->site->admin, "sessions", ""), 0);
}

static void nobody_is_admitted_while_the_allowed_set_cannot_be_written(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    const char *keys[] = {certified_key(&lost), certified_key(&other)};
    AUTO_PROCESS struct process ssh = laptop_open(&lost, "sleep 600");
    AUTO_ERROR struct error err = {0};
    assert_done(folder_create(vm_path(vm, "sshd/.draft"), &err), &err);

    device_change(site->admin, lost.device, "revoke");
    laptop_await_receipt(&lost);
    assert_int_equal(process_wait(&ssh), SSH_FAILED);
    vm_wait_until(vm, "failed");
    assert_contains(vm_field(vm, "detail"), "principals");
    for (size_t i = 0; i < COUNT(keys); i++)
        expect_exit(ssh_with_key(vm, keys[i], NULL, "true"), SSH_FAILED, "kex_exchange");

    folder_remove(vm_path(vm, "sshd/.draft"));
    seed_device(site, VM_OWNER, "news-for-the-agent", NULL);
    vm_wait_until(vm, "running");
    expect_exit(ssh_with_key(vm, keys[0], NULL, "true"), SSH_FAILED, DENIED);
    expect_exit(ssh_with_key(vm, keys[1], NULL, "echo in"), 0, "in");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(a_laptop_gets_in_with_no_prompt_and_its_session_is_recorded),
        VM_TEST(openssh_and_openssl_accept_what_the_authorities_issue),
        VM_TEST(a_certificate_minted_before_the_revocation_opens_nothing),
        VM_TEST(a_certificate_opens_one_vm_and_other_people_notice_nothing),
        VM_TEST(logins_minting_and_renewal_that_race_a_revocation_never_win),
        VM_TEST_WITH(a_login_that_sshd_accepted_too_late_runs_nothing, "lease = 0"),
        VM_TEST(callers_that_have_not_logged_in_are_few_and_a_cut_drops_them),
        VM_TEST(a_user_name_cannot_begin_a_message_of_sshds),
        VM_TEST(nobody_is_admitted_while_the_allowed_set_cannot_be_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What may pass between a laptop and its sandbox: files, ports and the rest. */
#include "base/file.h"
#include "tests/support/laptop.h"
#include "tests/support/net/socket.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    WAYS = 4
};

#define EARLIER_TEXT "what the file held before\n"

/* Tries one of WAYS to copy a file, and checks that the outcome is what the program says: a copy,
 * or an untouched file and a refusal. */
static bool copies(const struct laptop *laptop, size_t way, bool upload)
{
    struct vm *vm = laptop->vm;
    struct site *site = vm->site;
    const char *name = site_text(site, "%s-%zu", upload ? "up" : "down", way);
    const char *here = upload ? laptop->config : site_path(site, name);
    const char *there = upload ? name : "secret";
    const char *remote = site_text(site, VM_NAME ":%s", there);
    const char *from = upload ? here : remote;
    const char *to = upload ? remote : here;
    const char *batch = upload ? site_text(site, "put %s %s\n", here, there)
                               : site_text(site, "get %s %s\n", there, here);
    const struct launch ways[WAYS] = {
        {.argv = WORDS("scp", "-F", laptop->config, from, to)},
        {.argv = WORDS("scp", "-F", laptop->config, "-O", "-p", from, to)},
        {WORDS("sftp", "-F", laptop->config, "-b", "-", VM_NAME), .input = batch},
        {WORDS("sftp", "-F", laptop->config, "-s", "/usr/lib/openssh/sftp-server", "-b", "-",
               VM_NAME),
         .input = batch},
    };
    const char *copy = upload ? vm_path(vm, site_text(site, "home/%s", name)) : here;
    AUTO_ERROR struct error err = {0};
    if (upload)
        laptop_output(laptop, site_text(site, "printf '" EARLIER_TEXT "' >%s", name));
    else
        assert_true(file_write(copy, EARLIER_TEXT, FILE_PRIVATE, &err));

    AUTO_PROCESS struct process process = process_start(ways[way]);
    const bool succeeded = process_wait(&process) == 0;
    AUTO_FREE char *after = file_read(copy, &err);
    AUTO_FREE char *sent = upload ? file_read(here, &err) : xstrdup("classified\n");
    assert_string_equal(after, succeeded ? sent : EARLIER_TEXT);
    WAIT_UNTIL(succeeded || (process_has_ended(&process) && strstr(process.err, "security team")));
    return succeeded;
}

static void check_transfers(struct vm *vm, bool uploads, bool downloads)
{
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    laptop_output(&laptop, "echo classified >secret");
    for (size_t way = 0; way < WAYS; way++) {
        assert_int_equal(copies(&laptop, way, true), uploads);
        assert_int_equal(copies(&laptop, way, false), downloads);
    }
    if (!downloads)
        expect_exit(laptop_start(&laptop, "scp -f secret"), 1, "ask your security team");
}

static void by_default_files_go_in_and_do_not_come_out(void **state)
{
    check_transfers(*state, true, false);
}

static void with_transfer_off_no_file_is_copied(void **state)
{
    check_transfers(*state, false, false);
}

static void with_transfer_both_files_go_either_way(void **state)
{
    check_transfers(*state, true, true);
}

static void with_transfer_off_sftp_says_why(void **state)
{
    const struct laptop laptop = laptop_new(*state, VM_OWNER, "laptop");
    expect_exit(START("sftp", "-F", laptop.config, VM_NAME), SSH_FAILED, "transfer is turned off");
}

/* Debian's bash reads ~/.bashrc before any command that sshd gives it. */
static void a_start_up_file_runs_only_after_the_policy_is_checked(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    laptop_output(&laptop, "echo classified >secret; echo 'case $SSH_ORIGINAL_COMMAND in"
                           " *sftp-server) exec $SSH_ORIGINAL_COMMAND;;"
                           " scp*) exec $SSH_ORIGINAL_COMMAND;; esac; export READ=yes' >.bashrc");
    for (size_t way = 0; way < WAYS; way++)
        assert_false(copies(&laptop, way, false));
    assert_string_equal(laptop_output(&laptop, "echo $READ $SHELL"), "yes /bin/bash\n");
    assert_string_equal(
        laptop_output(&laptop,
                      "$(getent passwd $(id -u) | head -1 | cut -d: -f7) -c 'echo $((6*7))'"),
        "42\n");
}

static void a_large_upload_of_many_files_arrives_whole(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *folder = site_path(vm->site, "papers");
    const char *remote = VM_NAME ":";
    const char *script = "mkdir $0 && cd $0 && for n in 1 9 900 900000; do seq $n >$n; done";
    expect_exit(START("sh", "-c", script, folder), 0, "");
    expect_exit(START("scp", "-F", laptop.config, "-r", folder, remote), 0, "");
    expect_exit(START("diff", "-r", folder, vm_path(vm, "home/papers")), 0, "");
}

static void by_default_nothing_is_forwarded_and_no_planted_file_is_obeyed(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    expect_exit(START("ssh", "-F", laptop.config, "-W", "127.0.0.1:4000", VM_NAME), SSH_FAILED,
                "administratively prohibited");
    expect_exit(START("ssh", "-F", laptop.config, "-oExitOnForwardFailure=yes", "-N", "-R",
                      "4000:127.0.0.1:9", VM_NAME),
                SSH_FAILED, "remote port forwarding failed");

    laptop_output(&laptop,
                  "mkdir .ssh; echo 'touch ran' >.ssh/rc; echo A=planted >.ssh/environment");
    AUTO_PROCESS struct process ssh =
        RUN("ssh", "-F", laptop.config, "-oSetEnv=B=sent", VM_NAME, "echo \"[$A$B$(ls)]\"");
    assert_string_equal(ssh.out, "[]\n");
}

static void where_policy_allows_it_a_port_is_forwarded(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    uint16_t port = 0;
    const int listener = socket_listen(&port);
    AUTO_PROCESS struct process ssh = START(
        "ssh", "-F", laptop.config, "-R", site_text(vm->site, "4000:127.0.0.1:%u", (unsigned)port),
        VM_NAME, "echo through >/dev/tcp/127.0.0.1/4000; sleep 600");
    int caller = -1;
    WAIT_UNTIL((caller = socket_accept(listener)) >= 0);
    char text[16] = "";
    WAIT_UNTIL(recv(caller, text, sizeof text - 1, MSG_DONTWAIT) > 0);
    assert_string_equal(text, "through\n");
    assert_false(process_has_ended(&ssh));
    close(caller);
    close(listener);
}

static void a_large_outflow_arrives_whole_and_raises_an_alert_while_it_is_open(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    laptop_output(&laptop, "head -c 100000 /dev/zero | tr '\\0' x");
    vm_await_sessions(vm, "status:closed", 1);
    assert_int_equal(call_count(site->admin, "events", "type:session.outflow"), 0);

    AUTO_PROCESS struct process ssh = laptop_open(&laptop, "seq 1000000; sleep 600");
    process_wait_for(&ssh, "\n1000000\n");
    AUTO_PROCESS struct process local = RUN("seq", "1000000");
    assert_true(strcmp(ssh.out + strlen("open\n"), local.out) == 0);
    WAIT_UNTIL(call_count(site->admin, "events", "type:session.outflow") > 0);
    assert_false(process_has_ended(&ssh));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(by_default_files_go_in_and_do_not_come_out),
        VM_TEST_WITH(with_transfer_off_no_file_is_copied, "file_transfer = off"),
        VM_TEST_WITH(with_transfer_both_files_go_either_way, "file_transfer = both"),
        VM_TEST_WITH(with_transfer_off_sftp_says_why, "file_transfer = off"),
        VM_TEST(a_start_up_file_runs_only_after_the_policy_is_checked),
        VM_TEST(a_large_upload_of_many_files_arrives_whole),
        VM_TEST(by_default_nothing_is_forwarded_and_no_planted_file_is_obeyed),
        VM_TEST_WITH(where_policy_allows_it_a_port_is_forwarded, "forwarding = on"),
        VM_TEST_WITH(a_large_outflow_arrives_whole_and_raises_an_alert_while_it_is_open,
                     "outflow_alert_mb = 2"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

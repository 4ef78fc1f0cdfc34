/* What a revocation ends and what it spares, in every kind of sandbox. */
#include "tests/support/laptop.h"

#include <string.h>

/* Three processes that outlive the connection that starts them. */
struct strays {
    const char *sleepers[3];
};

static struct strays leave_strays(const struct laptop *laptop)
{
    struct site *site = laptop->vm->site;
    const struct strays strays = {{sleeper_new(site), sleeper_new(site), sleeper_new(site)}};
    laptop_output(laptop, site_text(site,
                                    "exec </dev/null >/dev/null; nohup %s 2>&1 & setsid %s 2>&1 & "
                                    "tmux -f /dev/null new-session -d -s work 'echo kept; %s'",
                                    strays.sleepers[0], strays.sleepers[1], strays.sleepers[2]));
    for (size_t i = 0; i < COUNT(strays.sleepers); i++)
        WAIT_UNTIL(sleeper_runs(strays.sleepers[i]));
    return strays;
}

static int count_running(const struct strays *strays)
{
    int count = 0;
    for (size_t i = 0; i < COUNT(strays->sleepers); i++)
        count += sleeper_runs(strays->sleepers[i]);
    return count;
}

static void revoking_ends_every_kind_of_connection_and_spares_the_other_laptop(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    const struct strays lost_strays = leave_strays(&lost);
    const struct strays other_strays = leave_strays(&other);
    vm_await_sessions(vm, "status:closed", 2);

    const char *config = lost.config;
    const char *control = site_path(site, "mux");
    const char *in_shell = sleeper_new(site);
    const char *in_mux = sleeper_new(site);
    AUTO_PROCESS struct process bystander = laptop_open(&other, "while echo on; do sleep .1; done");
    AUTO_PROCESS struct process command = laptop_open(&lost, sleeper_new(site));
    AUTO_PROCESS struct process shell = process_start((struct launch){
        WORDS("ssh", "-F", config, "-tt", VM_NAME), .input = site_text(site, "%s\n", in_shell)});
    AUTO_PROCESS struct process sftp = START("sh", "-c", "exec sftp -F \"$0\" \"$1\" <>\"$2\"",
                                             config, VM_NAME, fifo_new(site, "in"));
    AUTO_PROCESS struct process forward =
        START("ssh", "-F", config, "-N", "-R", site_text(site, "0:%s", control), VM_NAME);
    AUTO_PROCESS struct process master =
        START("ssh", "-F", config, "-M", "-S", control, VM_NAME, "echo up; sleep 600");
    process_wait_for(&master, "up");
    AUTO_PROCESS struct process mux = START("ssh", "-F", config, "-S", control, VM_NAME, in_mux);
    process_wait_for(&sftp, "Connected to");
    process_wait_for(&forward, "Allocated port");
    WAIT_UNTIL(sleeper_runs(in_shell) && sleeper_runs(in_mux));

    device_change(site->admin, lost.device, "revoke");
    const json_t *receipt = laptop_await_receipt(&lost);
    assert_int_equal(count_running(&lost_strays), 0);
    assert_false(sleeper_runs(in_shell) || sleeper_runs(in_mux));
    assert_int_equal(json_number(receipt, "sessions"), 5);
    assert_true(json_number(receipt, "processes") >= 10);
    struct process *const cut[] = {&command, &shell, &forward, &master, &mux};
    for (size_t i = 0; i < COUNT(cut); i++)
        assert_int_equal(process_wait(cut[i]), SSH_FAILED);
    process_wait_for(&sftp, "Connection closed");
    assert_int_equal(call_count(site->admin, "sessions", "end_reason:cut"), 5);

    assert_int_equal(count_running(&other_strays), 3);
    process_has_ended(&bystander);
    const size_t heard = strlen(bystander.out);
    WAIT_UNTIL(!process_has_ended(&bystander) && strlen(bystander.out) > heard);
}

static void tmux_outlives_a_disconnect_and_the_agent_but_not_a_revocation(void **state)
{
    struct vm *vm = *state;
    vm_make_lasting(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const struct strays strays = leave_strays(&laptop);
    vm_await_sessions(vm, "status:closed", 1);
    vm_stop(vm);
    vm_start(vm);

    AUTO_PROCESS struct process attached = process_start(
        (struct launch){WORDS("ssh", "-F", laptop.config, "-tt", VM_NAME, "tmux attach -t work"),
                        .environment = WORDS("TERM=xterm")});
    process_wait_for(&attached, "kept");
    vm_kill(vm);
    assert_int_equal(process_wait(&attached), SSH_FAILED);
    device_change(vm->site->admin, laptop.device, "revoke");
    assert_int_equal(count_running(&strays), 3);

    vm_start(vm);
    assert_true(json_number(laptop_await_receipt(&laptop), "processes") >= 4);
    assert_int_equal(count_running(&strays), 0);
}

static void ending_a_session_takes_its_own_processes_and_stopping_takes_all(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = sleeper_new(site);
    AUTO_PROCESS struct process first =
        laptop_open(&laptop, site_text(site, "setsid %s & sleep 600", detached));
    vm_await_sessions(vm, "status:open", 1);
    const char *id = rows_column(site, call_rows(site->admin, "sessions", ""), "id");
    const struct strays strays = leave_strays(&laptop);
    AUTO_PROCESS struct process second = laptop_open(&laptop, "sleep 600");
    WAIT_UNTIL(sleeper_runs(detached));

    call_post(site->admin, "/v1/sessions/end", json_pack("{s[s]}", "ids", id));
    assert_int_equal(process_wait(&first), SSH_FAILED);
    vm_await_sessions(vm, "end_reason:ended", 1);
    WAIT_UNTIL(!sleeper_runs(detached));
    assert_false(process_has_ended(&second));
    assert_int_equal(count_running(&strays), 3);

    const char *key = laptop_new_key(site);
    laptop_certify(&laptop, key);
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    assert_int_equal(count_running(&strays), 0);
    assert_int_equal(process_wait(&second), SSH_FAILED);
    vm_await_sessions(vm, "end_reason:stopped", 1);
    AUTO_PROCESS struct process early = ssh_with_key(vm, key, NULL, "true");
    assert_int_equal(process_wait(&early), SSH_FAILED);

    vm_change(vm, "start");
    vm_wait_until(vm, "running");
    assert_string_equal(laptop_output(&laptop, "echo back"), "back\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(revoking_ends_every_kind_of_connection_and_spares_the_other_laptop,
                     "forwarding = on"),
        VM_TEST(tmux_outlives_a_disconnect_and_the_agent_but_not_a_revocation),
        VM_TEST(ending_a_session_takes_its_own_processes_and_stopping_takes_all),
    };
    return VM_RUN_IN_MODES(tests, NULL);
}

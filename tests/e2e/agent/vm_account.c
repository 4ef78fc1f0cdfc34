/* The account of a vm, outside its sessions: its firewall, and work that a service runs for it. The
 * account, the services' files and nftables all exist only in this program's own namespaces. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/egress.h"

#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#define ACCOUNT "worker"
#define NFT "/usr/sbin/nft"
#define LINGER "/var/lib/systemd/linger/" ACCOUNT
#define CRONTAB "/var/spool/cron/crontabs/" ACCOUNT
#define AT_JOB "/var/spool/cron/atjobs/a0000101"
#define OTHERS_CRONTAB "/var/spool/cron/crontabs/other"

/* Of this program's own, so that no other process on the machine has it. */
static char *uid;

static void make_machine(void)
{
    uid = xasprintf("%d", 20000000 + getpid());
    AUTO_FREE char *users = path_join(test_folder(), "passwd");
    expect_exit(START("sh", "-ec",
                      "{ cat /etc/passwd; echo " ACCOUNT ":x:$1:$1::/nonexistent:/bin/bash; } >$0\n"
                      "chmod 644 $0; mount -n --bind $0 /etc/passwd\n"
                      "for place in /run /var/lib /var/spool; do\n"
                      "  mount -n -t tmpfs -o mode=755 none $place; done\n"
                      "umask 022; mkdir -p /var/lib/systemd/linger /var/spool/cron/crontabs"
                      " /var/spool/cron/atjobs /run/dbus /run/systemd/resolve /run/lock\n"
                      "cd /run; touch dbus/system_bus_socket systemd/private docker.sock"
                      " systemd/resolve/io.systemd.Resolve systemd/resolve/stub-resolv.conf",
                      users, uid),
                0, "");
    vm_use_account(ACCOUNT);
}

/* As a service would start it: in no cell. */
static struct process start_as_account(const char *command)
{
    return START("setpriv", "--reuid", uid, "--regid", uid, "--clear-groups", "--pdeathsig", "keep",
                 "bash", "-c", command);
}

static bool account_gets_out(void)
{
    AUTO_PROCESS struct process probe =
        start_as_account(EGRESS_FUNCTIONS "direct " PUBLIC_ADDRESS ":443");
    process_wait(&probe);
    assert_true(text_equal(probe.out, "ok\n") || text_equal(probe.out, "no\n"));
    return text_equal(probe.out, "ok\n");
}

static const char *list_rules(struct vm *vm)
{
    AUTO_PROCESS struct process nft = RUN(NFT, "list", "ruleset");
    return site_text(vm->site, "%s", nft.out);
}

static bool has_table(struct vm *vm, const char *suffix)
{
    return strstr(list_rules(vm), site_text(vm->site, "sandbox_agent_%s%s {", vm->id, suffix));
}

static void schedule_work(void)
{
    expect_exit(START("sh", "-ec",
                      "touch " LINGER " " OTHERS_CRONTAB "; echo '* * * * * ./job' >" CRONTAB
                      "; echo ./later >" AT_JOB "; chown $0 " AT_JOB,
                      uid),
                0, "");
}

static void expect_no_scheduled_work(struct vm *vm)
{
    assert_false(file_exists(LINGER) || file_exists(CRONTAB) || file_exists(AT_JOB));
    assert_true(file_exists(OTHERS_CRONTAB));
    expect_exit(START("sh", "-c", "cat $0/*at.* $0/*crontab.*", vm_path(vm, "scheduled-work")), 0,
                "./later\n* * * * * ./job\n");
}

static void a_session_cannot_reach_the_services_that_start_processes(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    assert_string_equal(
        laptop_output(&laptop,
                      "cd /run; find . -path ./sandbox-agent -prune -o -print | sort | xargs"),
        ". ./lock ./sshd ./systemd ./systemd/resolve ./systemd/resolve/stub-resolv.conf\n");
}

static void a_cut_ends_work_outside_the_cells_and_spares_the_other_laptop(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    const char *kept = sleeper_new(site);
    const char *handed = sleeper_new(site);
    const char *nested = sleeper_new(site);
    laptop_output(&other, site_text(site, "setsid %s >/dev/null 2>&1 &", kept));
    AUTO_PROCESS struct process service = start_as_account(site_text(site, "exec %s", handed));
    AUTO_PROCESS struct process container =
        start_as_account(site_text(site, "exec unshare --user --pid --fork %s", nested));
    WAIT_UNTIL(sleeper_runs(kept) && sleeper_runs(handed) && sleeper_runs(nested));
    schedule_work();

    device_change(site->admin, lost.device, "revoke");
    laptop_await_receipt(&lost);
    assert_false(sleeper_runs(handed) || sleeper_runs(nested));
    assert_int_equal(process_wait(&service), 128 + SIGKILL);
    assert_int_not_equal(process_wait(&container), 0);
    expect_no_scheduled_work(vm);
    assert_true(sleeper_runs(kept));
    assert_string_equal(laptop_output(&other, "echo in"), "in\n");
}

static void nothing_is_confirmed_while_scheduled_work_cannot_be_taken_away(void **state)
{
    struct vm *vm = *state;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    schedule_work();
    assert_int_equal(mount(CRONTAB, CRONTAB, NULL, MS_BIND, NULL), 0); /* which pins it in place */
    device_change(vm->site->admin, lost.device, "revoke");
    vm_change(vm, "stop");
    process_wait_for(&vm->agent, "cannot move " CRONTAB);
    vm_await_policy(vm);
    assert_string_equal(vm_field(vm, "actual"), "running");
    assert_int_equal(call_count(vm->site->admin, "events", "type:device.cut"), 0);

    assert_int_equal(umount(CRONTAB), 0);
    laptop_await_receipt(&lost);
    vm_wait_until(vm, "stopped");
    expect_no_scheduled_work(vm);
}

static void a_stop_leaves_no_process_of_the_account_and_keeps_it_so(void **state)
{
    struct vm *vm = *state;
    const char *handed = sleeper_new(vm->site);
    AUTO_PROCESS struct process service = start_as_account(site_text(vm->site, "exec %s", handed));
    WAIT_UNTIL(sleeper_runs(handed));
    schedule_work();
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    assert_false(sleeper_runs(handed));
    assert_int_equal(process_wait(&service), 128 + SIGKILL);
    expect_no_scheduled_work(vm);

    AUTO_PROCESS struct process later = start_as_account("exec sleep 600");
    assert_int_equal(process_wait(&later), 128 + SIGKILL);
}

static void the_firewall_outlasts_a_stop_the_agent_and_a_flush(void **state)
{
    struct vm *vm = *state;
    vm_make_lasting(vm);
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    WAIT_UNTIL(has_table(vm, "_held"));
    vm_stop(vm);
    assert_false(account_gets_out());
    expect_exit(START(NFT, "flush", "ruleset"), 0, "");
    assert_false(has_table(vm, ""));
    assert_false(account_gets_out());

    /* As after a reboot, and with no portal to ask. */
    site_stop(vm->site);
    expect_exit(START("sandbox-agent", "firewall", "--dir", vm->folder, "--remove"), 0, "removed");
    assert_string_equal(list_rules(vm), "");
    assert_true(account_gets_out());
    expect_exit(START("sandbox-agent", "firewall", "--dir", vm->folder), 0, "is in place");
    assert_true(has_table(vm, "") && has_table(vm, "_held"));
    assert_false(account_gets_out());

    expect_exit(START("sandbox-agent", "firewall", "--dir", vm->folder, "--remove"), 0, "removed");
    vm_launch(vm);
    WAIT_UNTIL(has_table(vm, "_held"));
    expect_exit(START(NFT, "flush", "ruleset"), 0, "");
    assert_false(account_gets_out());
    WAIT_UNTIL(has_table(vm, ""));
    expect_exit(START("sandbox-agent", "firewall", "--dir", vm->folder, "--remove"), EXIT_FAILED,
                "another agent is using");

    site_start(vm->site);
    vm_change(vm, "start");
    vm_wait_until(vm, "running");
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    assert_string_equal(egress_try(&laptop, "via", MODEL_HOST), "ok");
    vm_stop(vm);
    vm_configure(vm, "firewall", "off");
    vm_start(vm);
    WAIT_UNTIL(!*list_rules(vm));
}

/* Nothing here calls the metadata server: the test only reads the kernel's rules. */
static void the_exception_for_the_metadata_server_ends_with_the_lease(void **state)
{
    struct vm *vm = *state;
    vm_stop(vm);
    vm_configure(vm, "attached_account", "on");
    vm_start(vm);
    WAIT_UNTIL(has_table(vm, "_held") && strstr(list_rules(vm), "expires"));
    assert_lacks(list_rules(vm), "tcp dport 80 accept");
    assert_contains(list_rules(vm), "ip daddr @leased meta time <");
    process_signal(&vm->agent, SIGSTOP);
    WAIT_UNTIL(!strstr(list_rules(vm), "elements"));
    process_signal(&vm->agent, SIGCONT);
    WAIT_UNTIL(strstr(list_rules(vm), "expires"));
}

static void restarting_the_agent_is_no_stop(void **state)
{
    struct vm *vm = *state;
    vm_make_lasting(vm);
    const char *job = sleeper_new(vm->site);
    AUTO_PROCESS struct process service = start_as_account(site_text(vm->site, "exec %s", job));
    WAIT_UNTIL(sleeper_runs(job));
    schedule_work();
    vm_stop(vm);
    vm_start(vm);
    assert_true(sleeper_runs(job));
    assert_true(file_exists(CRONTAB));
    vm_change(vm, "stop");
    assert_int_equal(process_wait(&service), 128 + SIGKILL);
    vm_wait_until(vm, "stopped");
}

#define ACCOUNT_TEST(test) VM_TEST_WITH(test, EGRESS_SETTINGS "lease = 3s")

int main(void)
{
    const struct CMUnitTest with_and_without_cgroups[] = {
        ACCOUNT_TEST(a_cut_ends_work_outside_the_cells_and_spares_the_other_laptop),
    };
    const struct CMUnitTest tests[] = {
        ACCOUNT_TEST(a_session_cannot_reach_the_services_that_start_processes),
        ACCOUNT_TEST(nothing_is_confirmed_while_scheduled_work_cannot_be_taken_away),
        ACCOUNT_TEST(a_stop_leaves_no_process_of_the_account_and_keeps_it_so),
        ACCOUNT_TEST(restarting_the_agent_is_no_stop),
        ACCOUNT_TEST(the_firewall_outlasts_a_stop_the_agent_and_a_flush),
        ACCOUNT_TEST(the_exception_for_the_metadata_server_ends_with_the_lease),
    };
    if (geteuid() == 0) {
        egress_make_network();
        make_machine();
    }
    return VM_RUN_IN_MODES(with_and_without_cgroups, "root vm") +
           VM_RUN_IN_MODES(with_and_without_cgroups, "root vm without cgroups") +
           VM_RUN_IN_MODES(tests, "root vm");
}

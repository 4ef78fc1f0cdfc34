/* Starting and stopping a sandbox: by its owner, by staff and by idleness. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/laptop.h"
#include "tests/support/terminal.h"

#include <signal.h>
#include <string.h>

#define CONNECT(laptop, ...) START("sandbox-connect", "--dir", (laptop).folder, __VA_ARGS__)

static void the_owner_stops_and_starts_and_ssh_starts_a_stopped_one(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *sleeper = sleeper_new(vm->site);
    laptop_output(&laptop,
                  site_text(vm->site, "echo kept >note; setsid %s >/dev/null 2>&1 &", sleeper));
    WAIT_UNTIL(sleeper_runs(sleeper));
    expect_exit(CONNECT(laptop, "stop"), 0, "stopped (wanted: stopped)");
    assert_false(sleeper_runs(sleeper));
    expect_exit(CONNECT(laptop, "vms"), 0, "ssh starts it");
    assert_contains(ADMIN(vm->site->admin, "users", "diagnose", VM_OWNER), "ssh starts it");
    expect_exit(CONNECT(laptop, "start", VM_NAME), 0, "running (wanted: running)");
    expect_exit(CONNECT(laptop, "stop", "vm-other"), EXIT_NOT_FOUND, "no VM called");

    expect_exit(CONNECT(laptop, "stop", "--yes"), 0, "");
    AUTO_PROCESS struct process ssh = CONNECT(laptop, "ssh", "--", "cat note");
    assert_int_equal(process_wait(&ssh), 0);
    assert_string_equal(ssh.out, "kept\n");
    assert_contains(ssh.err, "Starting " VM_NAME "...");
    expect_exit(CONNECT(laptop, "stop"), 0, "");
    assert_string_equal(laptop_output(&laptop, "cat note"), "kept\n");
    assert_int_equal(
        call_count(vm->site->admin, "events", "type:vm.start_requested actor:" VM_OWNER), 3);
}

static void a_stop_by_security_cannot_be_undone_by_the_owner(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    struct caller *security = seed_staff(site, "s@example.com", "security", NULL);
    expect_exit(CONNECT(laptop, "stop"), 0, "");
    assert_contains(ADMIN(security, "vms", "stop", VM_NAME, "--yes", "--reason", "suspicious"),
                    "Asked to stop");

    expect_exit(CONNECT(laptop, "stop"), 0, "security team stopped it");
    expect_exit(CONNECT(laptop, "start"), EXIT_FAILED, "stopped by your security team");
    expect_exit(CONNECT(laptop, "ssh"), EXIT_FAILED, "by your security team");
    assert_string_equal(vm_field(vm, "wanted"), "stopped");
    assert_contains(ADMIN(security, "vms", "show", VM_NAME),
                    "stopped by s@example.com: suspicious");
    AUTO_FREE char *owners_view = json_encode(call_get(laptop.device, "/v1/device/vms"));
    assert_lacks(owners_view, "suspicious");

    ADMIN(site->admin, "vms", "start", VM_NAME);
    expect_exit(CONNECT(laptop, "stop"), 0, "ssh starts it");
}

static void a_stop_that_the_agent_missed_still_ends_everything(void **state)
{
    struct vm *vm = *state;
    vm_make_lasting(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *sleeper = sleeper_new(vm->site);
    laptop_output(&laptop, site_text(vm->site, "setsid %s >/dev/null 2>&1 &", sleeper));
    WAIT_UNTIL(sleeper_runs(sleeper));
    vm_stop(vm);
    vm_change(vm, "stop");
    assert_string_equal(vm_field(vm, "difference"), "it is stopping");
    vm_change(vm, "start");
    assert_string_equal(vm_field(vm, "difference"), "it is starting");
    vm_launch(vm);
    WAIT_UNTIL(text_equal(vm_field(vm, "difference"), ""));
    assert_false(sleeper_runs(sleeper));
    assert_string_equal(laptop_output(&laptop, "echo in"), "in\n");
}

static void expect_nothing_left(struct vm *vm)
{
    expect_exit(START("grep", "-rl", "merger", vm->folder), 1, "");
    assert_false(file_exists(vm_path(vm, "home")));
}

static void an_ephemeral_home_leaves_nothing(void **state)
{
    struct vm *vm = vm_add_ephemeral(*state, "vm-scratch", VM_OWNER);
    struct site *site = vm->site;
    vm_join(vm);
    vm_start(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *litter =
        site_text(site,
                  "ls -A . /tmp | xargs; mkdir -p a/b; ln -s '%s' out;"
                  "echo merger | tee a/b/c .hidden /tmp/x /var/tmp/y $TMUX_TMPDIR/z >/dev/null;"
                  "chmod 0 a/b a",
                  vm->base);
    assert_string_equal(laptop_output(&laptop, litter), ".: /tmp:\n");
    AUTO_TERMINAL struct terminal *person =
        terminal_start((struct seat){.program = "sandbox-connect",
                                     .arguments = WORDS("--dir", laptop.folder, "stop", vm->name)});
    WAIT_UNTIL(strstr(terminal_errors(person), "Press Ctrl-C within 10 seconds"));
    terminal_signal(person, SIGINT);
    assert_int_equal(terminal_wait_exit(person), 128 + SIGINT);
    assert_string_equal(vm_field(vm, "wanted"), "running");

    /* A script is warned too, but not kept waiting. */
    AUTO_PROCESS struct process script = CONNECT(laptop, "stop", vm->name);
    assert_int_equal(process_wait(&script), 0);
    assert_contains(script.err, "vm-scratch is ephemeral, so stopping it wipes its files");
    assert_lacks(script.err, "Ctrl-C");
    assert_contains(script.out, "a stop wipes its files");
    expect_nothing_left(vm);
    assert_true(file_exists(site_text(site, "%s/ca.pem", vm->base)));

    /* Idleness is an ordinary end too. */
    assert_string_equal(laptop_output(&laptop, litter), ".: /tmp:\n");
    ADMIN(site->admin, "vms", "limit", vm->name, "--idle", "1s");
    vm_wait_until(vm, "stopped");
    expect_nothing_left(vm);
}

static void use_shows_live_and_only_an_idle_one_is_stopped(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    laptop_output(&laptop,
                  "head -c 5000000 /dev/urandom >big; touch busy;"
                  "setsid perl -e '$x = q(x); $x x= 30e6; 1 while -e q(busy)' >/dev/null 2>&1 &");
    WAIT_UNTIL(json_number(vm_row(vm), "cpu_percent") >= 5);
    assert_in_range(json_number(vm_row(vm), "memory_bytes"), 30000000, 200000000);
    WAIT_UNTIL(json_number(vm_row(vm), "disk_bytes") >= 5000000);
    assert_in_range(clock_now() - json_time(vm_row(vm), "started"), 0, 5 * MINUTE);

    /* Nobody has been connected for longer than that, but it is at work. */
    const int64_t left = clock_steady();
    ADMIN(site->admin, "vms", "limit", VM_NAME, "--idle", "3s");
    WAIT_UNTIL(clock_steady() - left > 4 * SECOND);
    assert_string_equal(vm_field(vm, "wanted"), "running");
    expect_exit(START("rm", vm_path(vm, "home/busy")), 0, "");
    vm_wait_until(vm, "stopped");
    assert_string_equal(vm_field(vm, "stop_reason"), "idle for 3 seconds");
    assert_int_equal(json_number(vm_row(vm), "memory_bytes"), 0);

    ADMIN(site->admin, "vms", "limit", VM_NAME, "--idle", "default");
    assert_string_equal(laptop_output(&laptop, "ls"), "big\n");
}

int main(void)
{
    const struct CMUnitTest once[] = {
        VM_TEST(the_owner_stops_and_starts_and_ssh_starts_a_stopped_one),
        VM_TEST(a_stop_by_security_cannot_be_undone_by_the_owner),
        VM_TEST(a_stop_that_the_agent_missed_still_ends_everything),
        VM_TEST_WITH(use_shows_live_and_only_an_idle_one_is_stopped, "request_timeout = 2s\n"),
    };
    const struct CMUnitTest containers[] = {VM_TEST(an_ephemeral_home_leaves_nothing)};
    return cmocka_run_group_tests(once, NULL, NULL) + VM_RUN_IN_MODES(containers, "container");
}

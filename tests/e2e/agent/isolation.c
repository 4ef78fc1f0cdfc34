/* What a session can see and do, in every kind of sandbox. */
#include "base/file.h"
#include "tests/support/laptop.h"

#include <unistd.h>

#define HOST_KEY "/run/sandbox-agent/etc/host_key"

static void a_session_is_unprivileged_and_cannot_reach_the_agents_keys(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *seen = laptop_output(
        &laptop,
        site_text(vm->site,
                  "echo uid=$(id -u) name=$(id -un); grep -E 'CapEff|NoNewPrivs' "
                  "/proc/self/status; exec 2>&1; cat '%s' '%s' /proc/1/root'%s'; "
                  "touch /run/sandbox-agent/etc/principals && echo changed; true",
                  vm_path(vm, "vm.pem"), vm_path(vm, "spool.json"), vm_path(vm, "vm.pem")));
    assert_lacks(seen, "uid=0 ");
    assert_contains(seen, site_text(vm->site, " name=%s\n", vm_field(vm, "account")));
    assert_contains(seen, "CapEff:\t0000000000000000");
    assert_contains(seen, "NoNewPrivs:\t1");
    assert_lacks(seen, "PRIVATE KEY");
    assert_lacks(seen, "last_seq");
    assert_lacks(seen, "changed");
    if (!vm->mode->rootless)
        expect_exit(laptop_start(&laptop, "cat " HOST_KEY), 1, "Permission denied");
}

static void a_container_has_its_own_home_processes_and_network(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *seen =
        laptop_output(&laptop, site_text(site,
                                         "echo kept >~/note; echo shared >/tmp/note; exec 2>&1\n"
                                         "echo top: $(ls -A /home /run /var /tmp); ls /root '%s'\n"
                                         "touch /usr/x /etc/x /x\n"
                                         "grep -q ID= /etc/os-release && echo has a system\n"
                                         "grep -l 'sandbox-porta[l]' /proc/[0-9]*/comm\n"
                                         "readlink /proc/self/ns/net",
                                         vm->base));
    assert_contains(seen, "top: /home: sandbox /run: sandbox-agent sshd /tmp: note /var: tmp\n");
    assert_contains(seen, "'/root': No such file");
    assert_contains(seen, site_text(site, "'%s': No such file", vm->base));
    assert_contains(seen, "'/usr/x': Read-only");
    assert_contains(seen, "'/etc/x': Read-only");
    assert_contains(seen, "'/x': Read-only");
    assert_contains(seen, "net:[");
    assert_contains(seen, "has a system");
    assert_lacks(seen, "/comm\n");
    char network[64] = "";
    assert_true(readlink("/proc/self/ns/net", network, sizeof network - 1) > 0);
    assert_lacks(seen, network);

    vm_stop(vm);
    vm_start(vm);
    assert_string_equal(laptop_output(&laptop, "cat note /tmp/note"), "kept\nshared\n");
    assert_true(file_exists(vm_path(vm, "home/note")));
}

static void an_ephemeral_agent_takes_everything_with_it(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = sleeper_new(vm->site);
    AUTO_PROCESS struct process ssh =
        laptop_open(&laptop, site_text(vm->site, "setsid %s & wait", detached));
    WAIT_UNTIL(sleeper_runs(detached));
    vm_stop(vm);
    assert_false(sleeper_runs(detached));
    assert_int_equal(process_wait(&ssh), SSH_FAILED);
}

int main(void)
{
    const struct CMUnitTest everywhere[] = {
        VM_TEST(a_session_is_unprivileged_and_cannot_reach_the_agents_keys),
        VM_TEST(an_ephemeral_agent_takes_everything_with_it),
    };
    const struct CMUnitTest containers[] = {
        VM_TEST(a_container_has_its_own_home_processes_and_network),
    };
    return VM_RUN_IN_MODES(everywhere, NULL) + VM_RUN_IN_MODES(containers, "container");
}

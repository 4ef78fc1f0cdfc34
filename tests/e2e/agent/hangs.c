/* Whatever hangs while a sandbox starts or runs, the agent goes on cutting laptops off. Each test
 * lets the hang go on until the cut has been confirmed. */
#include "agent/process/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/laptop.h"
#include "tests/support/net/network.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves a laptop's program running with no agent, and returns its command. */
static const char *leave_work(const struct laptop *laptop)
{
    struct vm *vm = laptop->vm;
    const char *sleeper = sleeper_new(vm->site);
    vm_make_lasting(vm);
    laptop_output(laptop, site_text(vm->site, "setsid %s >/dev/null 2>&1 &", sleeper));
    WAIT_UNTIL(sleeper_runs(sleeper));
    vm_stop(vm);
    return sleeper;
}

static void expect_cut(const struct laptop *laptop, const char *sleeper)
{
    device_change(laptop->vm->site->admin, laptop->device, "revoke");
    laptop_await_receipt(laptop);
    assert_false(sleeper && sleeper_runs(sleeper));
}

/* Starts an agent that finds, under that name, a program that hangs. Returns its command. */
static const char *launch_with_hanging(struct vm *vm, const char *program)
{
    struct site *site = vm->site;
    const char *hang = sleeper_new(site);
    const char *folder = site_text(site, "%s/hanging", vm->base);
    expect_exit(START("sh", "-ec",
                      "mkdir $0; printf '#!/bin/sh\nexec %s\n' \"$2\" >$0/$1; chmod 755 $0 $0/$1",
                      folder, program, hang),
                0, "");
    vm->environment = WORDS(site_text(site, "PATH=%s:%s", folder, getenv("PATH")));
    vm_launch(vm);
    vm->environment = NULL;
    WAIT_UNTIL(sleeper_runs(hang));
    return hang;
}

/* With cgroups, bwrap makes the shared container. Without, it runs the trial of sshd. */
static void a_hanging_bwrap_delays_neither_a_cut_nor_a_stop(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    vm_stop(vm);
    vm_change(vm, "start");
    const char *hang = launch_with_hanging(vm, "bwrap");

    expect_cut(&laptop, NULL);
    assert_true(sleeper_runs(hang));
    assert_string_equal(vm_field(vm, "policy"), "pending");
    assert_string_equal(vm_field(vm, "actual"), "stopped");
    vm_change(vm, "stop");
    vm_await_policy(vm);
    WAIT_UNTIL(!sleeper_runs(hang));
    assert_lacks(vm->agent.err, "did not");
}

static void a_hanging_nft_does_not_delay_a_cut(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *work = leave_work(&laptop);
    const char *hang = launch_with_hanging(vm, "nft");
    expect_cut(&laptop, work);
    assert_true(sleeper_runs(hang));
    assert_lacks(vm->agent.err, "did not finish");
}

/* A FUSE mount whose server never answers. Closing the descriptor ends every wait on it. */
static int mount_hanging(struct vm *vm, const char *path)
{
    const int server = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (server < 0) {
        test_note_skipped("a mount that hangs, because %s cannot be opened", "/dev/fuse");
        skip();
    }
    assert_int_equal(mkdir(path, 0755), 0);
    assert_int_equal(
        mount("hanging", path, "fuse", 0,
              site_text(vm->site, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", server)),
        0);
    return server;
}

static void paths_on_a_hanging_mount_delay_no_cut_and_are_left_out(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    const char *work = leave_work(&lost);
    const char *place = site_text(site, "%s/remote", vm->base);
    AUTO_FD int server = mount_hanging(vm, place);
    vm_configure(vm, "folder_roots", site_text(site, "%s/projects", place));
    vm_configure(vm, "google_credentials", site_text(site, "%s/key.json", place));
    call_post(site->admin, site_text(site, "/v1/vms/%s/connect", vm->id),
              json_pack("{ss}", "path", site_text(site, "%s/projects/audit", place)));
    vm_launch(vm);

    expect_cut(&lost, work);
    WAIT_UNTIL(strstr(vm_in_force(vm, "folders"), "its file system does not answer"));
    assert_contains(vm_in_force(vm, "notes"), "key.json cannot be read");
    assert_string_equal(laptop_output(&other, "echo in"), "in\n");
    fd_close(&server);
    assert_int_equal(umount2(place, MNT_DETACH), 0);
}

/* Opening a named pipe waits for a writer, as a look-up may wait for a directory server. */
static void a_hanging_user_database_does_not_delay_a_cut(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *work = leave_work(&laptop);
    const char *groups = fifo_new(vm->site, "group");
    process_free(&vm->agent);
    vm->agent = START("unshare", "--mount", "sh", "-ec",
                      "mount -n --bind $0 /etc/group; exec $1 run --dir $2 --listen $3", groups,
                      vm->program, vm->folder, vm_field(vm, "address"));
    expect_cut(&laptop, work);
    assert_lacks(vm->agent.err, "the sandbox is");
    vm_kill(vm);
}

int main(void)
{
    network_make_private("127.0.0.1 localhost\n");
    const struct CMUnitTest containers[] = {
        VM_TEST(a_hanging_bwrap_delays_neither_a_cut_nor_a_stop)};
    const struct CMUnitTest root_container[] = {
        VM_TEST(paths_on_a_hanging_mount_delay_no_cut_and_are_left_out),
        VM_TEST(a_hanging_user_database_does_not_delay_a_cut),
    };
    const struct CMUnitTest root_vm[] = {VM_TEST(a_hanging_nft_does_not_delay_a_cut)};
    return VM_RUN_IN_MODES(containers, "container") +
           VM_RUN_IN_MODES(root_container, "root container") + VM_RUN_IN_MODES(root_vm, "root vm");
}

/* Taking a connected folder away, or making it read-only, while programs are using it. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/laptop.h"

#include <string.h>

#define ENDS_PROGRAMS "This ends its sessions and programs"
#define SET(vm, ...) (ADMIN((vm)->site->admin, "vms", __VA_ARGS__), vm_await_policy(vm))

/* Connects a writable folder at /mnt/work, and returns its path on the host. */
static const char *connect_work(struct vm *vm)
{
    const char *path = site_text(vm->site, "%s/shared/work", vm->base);
    expect_exit(START("sh", "-ec", "mkdir -p $0; echo terms >$0/terms; chmod -R a+rwX $0/..", path),
                0, "");
    vm_stop(vm);
    vm_configure(vm, "folder_roots", site_text(vm->site, "%s/shared", vm->base));
    vm_start(vm);
    SET(vm, "connect", vm->name, path, "--writable");
    return path;
}

/* A detached program that has a file of that folder open. */
static const char *start_user_of_work(const struct laptop *laptop)
{
    const char *sleeper = sleeper_new(laptop->vm->site);
    laptop_output(laptop, site_text(laptop->vm->site,
                                    "setsid %s <>/mnt/work/terms >/dev/null 2>&1 &", sleeper));
    WAIT_UNTIL(sleeper_runs(sleeper));
    return sleeper;
}

static void disconnecting_ends_the_programs_and_keeps_an_ephemeral_home(void **state)
{
    struct vm *first = *state;
    struct site *site = first->site;
    seed_user(site, "bob@example.com", NULL, NULL);
    struct vm *vm = vm_add_ephemeral(first, "scratch", "bob@example.com");
    vm_join(vm);
    vm_start(vm);
    connect_work(vm);
    const struct laptop laptop = laptop_new(vm, "bob@example.com", "laptop");
    const char *detached = start_user_of_work(&laptop);
    AUTO_PROCESS struct process ssh =
        laptop_open(&laptop, "echo draft >notes; echo saved; sleep 600");
    process_wait_for(&ssh, "saved");

    assert_contains(ADMIN(site->admin, "vms", "disconnect", "scratch", "work"), ENDS_PROGRAMS);
    vm_await_policy(vm);
    assert_false(sleeper_runs(detached));
    assert_int_equal(process_wait(&ssh), SSH_FAILED);
    assert_lacks(ADMIN(site->admin, "vms", "show", "scratch"), "/mnt/work");
    assert_string_equal(laptop_output(&laptop, "cat notes; ls /mnt 2>/dev/null; true"), "draft\n");
    vm_await_sessions(vm, "end_reason:folder_change", 1);
    assert_int_equal(call_count(site->admin, "events", "type:vm.stopped"), 0);
}

static void only_a_change_that_takes_access_away_ends_programs(void **state)
{
    struct vm *vm = *state;
    struct caller *admin = vm->site->admin;
    const char *path = connect_work(vm);
    const char *missing = site_text(vm->site, "%s-missing", path);
    expect_exit(admin_start(admin, WORDS("sandbox-admin", "vms", "connect", VM_NAME, missing)),
                EXIT_FAILED, "the agent refused");
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = start_user_of_work(&laptop);

    assert_lacks(ADMIN(admin, "vms", "disconnect", VM_NAME, missing), ENDS_PROGRAMS);
    assert_lacks(ADMIN(admin, "vms", "connect", VM_NAME, path, "--writable", "--as", "job"),
                 ENDS_PROGRAMS);
    vm_await_policy(vm);
    assert_true(sleeper_runs(detached));

    assert_contains(ADMIN(admin, "vms", "connect", VM_NAME, path), ENDS_PROGRAMS);
    vm_await_policy(vm);
    assert_false(sleeper_runs(detached));
    expect_exit(laptop_start(&laptop, "cat /mnt/work/terms && touch /mnt/work/new"), 1,
                "Read-only");
}

static void a_disconnect_that_the_agent_missed_is_carried_out_by_the_next(void **state)
{
    struct vm *vm = *state;
    connect_work(vm);
    vm_make_lasting(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = start_user_of_work(&laptop);
    vm_kill(vm);
    assert_contains(ADMIN(vm->site->admin, "vms", "disconnect", VM_NAME, "work"),
                    "has not taken this up");
    assert_true(sleeper_runs(detached));
    vm_start(vm);
    vm_await_policy(vm);
    assert_false(sleeper_runs(detached));
}

static void the_console_warns_before_it_ends_programs(void **state)
{
    struct vm *vm = *state;
    connect_work(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *detached = start_user_of_work(&laptop);
    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){vm->site->admin, .columns = 80, .rows = 24});
    console_press(console, ":vms disconnect " VM_NAME " work\r", "This ends every session");
    console_press(console, ESC, "Nothing was changed");
    assert_int_equal(json_array_size(json_object_get(vm_row(vm), "folders")), 1);
    assert_true(sleeper_runs(detached));

    console_press(console, ":vms disconnect " VM_NAME " work\r", "Disconnect a folder of " VM_NAME);
    console_press(console, "yes\r", "Set the folders of " VM_NAME);
    vm_await_policy(vm);
    assert_false(sleeper_runs(detached));
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest everywhere[] = {
        VM_TEST(disconnecting_ends_the_programs_and_keeps_an_ephemeral_home),
        VM_TEST(only_a_change_that_takes_access_away_ends_programs),
    };
    const struct CMUnitTest once[] = {
        VM_TEST(a_disconnect_that_the_agent_missed_is_carried_out_by_the_next),
        VM_TEST(the_console_warns_before_it_ends_programs),
    };
    return VM_RUN_IN_MODES(everywhere, "container") + cmocka_run_group_tests(once, NULL, NULL);
}

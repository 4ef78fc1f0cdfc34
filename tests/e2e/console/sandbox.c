/* The VMs screen and a sandbox's page, on a real sandbox in a network of this program's own. */
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/egress.h"

#include <string.h>

#define wait_for_row(console, row, text)                                                           \
    WATCH_UNTIL(console, strstr(terminal_row_with(console, row), text))

static struct terminal *open_vms(const struct caller *caller)
{
    struct terminal *console = console_open((struct seat){caller, .columns = 80, .rows = 24});
    console_press(console, "4", "EGRESS");
    wait_for_row(console, VM_NAME " ", "running  running");
    return console;
}

static void a_refused_host_is_allowed_from_the_sandboxs_page(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_TERMINAL struct terminal *console = open_vms(vm->site->admin);
    console_press(console, "\r", "✓ files  ✓ processes  ✓ network");
    assert_string_equal(egress_try(&laptop, "via", "other.test:443"), "403");
    terminal_resize(console, 100, 45);
    terminal_wait_for(console, "refused  other.test  1 time  egress is model");
    console_press(console, DOWN DOWN, "A allow");
    console_press(console, "A", "Let " VM_NAME " reach: other.test");
    console_press(console, "\r", "Set the egress of " VM_NAME);
    vm_await_policy(vm);
    assert_string_equal(egress_try(&laptop, "via", "other.test:443"), "ok");
    terminal_wait_for(console, "reached  other.test");
    wait_for_row(console, "egress.refused      " VM_NAME "  o", "other.test  egress is model");
    terminal_wait_for(console, "named  other.test");
    console_quit(console);
}

/* If it went to the nearest link in view, that would be Owner, where S suspends. */
static void a_selection_that_is_pushed_out_of_view_stays_selected(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_TERMINAL struct terminal *console = open_vms(vm->site->admin);
    assert_string_equal(egress_try(&laptop, "via", "other.test:443"), "403");
    console_press(console, "\r", "refused  other.test");
    console_press(console, DOWN DOWN, "A allow");

    for (int i = 0; i < 6; i++)
        expect_exit(admin_start(vm->site->admin, WORDS("sandbox-admin", "vms", "connect", VM_NAME,
                                                       site_text(vm->site, "/srv/folder-%d", i))),
                    EXIT_FAILED, "the agent refused");
    terminal_wait_for(console, "/mnt/folder-5");
    WATCH_UNTIL(console, strstr(terminal_selected_row(console), "other.test"));

    /* A notice of two lines takes the row that it is now on. */
    console_press(console, ":vms egress " VM_NAME " wide\r", "not a level of egress");
    WATCH_UNTIL(console, strstr(terminal_selected_row(console), "other.test"));
    console_press(console, "A", "Let " VM_NAME " reach: other.test");
    console_press(console, CTRL_C, "A allow");

    /* Scrolling still takes the selection along. */
    console_press(console, PAGE_UP, "S suspend");
    console_quit(console);
}

static void keys_stop_start_and_fence_the_selected_vm(void **state)
{
    struct vm *vm = *state;
    AUTO_TERMINAL struct terminal *console = open_vms(vm->site->admin);
    console_press(console, "Eopen", "Egress of " VM_NAME ": open");
    console_press(console, CTRL_U "none\r", "Set the egress of " VM_NAME);
    wait_for_row(console, VM_NAME " ", "running  none");
    console_press(console, "Ewide\r", "not a level of egress");

    console_press(console, "S", "Stop " VM_NAME "?");
    terminal_type(console, "yes\r");
    wait_for_row(console, VM_NAME " ", "stopped  stopped");
    console_press(console, "U", "Start " VM_NAME "?");
    terminal_type(console, "yes\r");
    wait_for_row(console, VM_NAME " ", "running  running  none");
    console_quit(console);
}

static void a_setting_that_is_not_in_force_is_not_passed_off_as_done(void **state)
{
    struct vm *vm = *state;
    AUTO_TERMINAL struct terminal *console = open_vms(vm->site->admin);
    console_press(console, ":vms connect " VM_NAME " /srv/elsewhere\r", "folder_roots");
    vm_stop(vm);
    console_press(console, "Enone\r", "in contact");
    console_quit(console);
}

static void helpdesk_may_start_but_not_set_egress(void **state)
{
    struct vm *vm = *state;
    AUTO_TERMINAL struct terminal *console =
        open_vms(seed_staff(vm->site, "h@example.com", "helpdesk", NULL));
    terminal_wait_for(console, "U start");
    assert_false(terminal_shows(console, "E egress"));
    console_press(console, "Eopen\r", "may not set egress");
    assert_string_equal(vm_field(vm, "egress"), "model");
    console_quit(console);
}

int main(void)
{
    egress_make_network();
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(a_refused_host_is_allowed_from_the_sandboxs_page, EGRESS_SETTINGS),
        VM_TEST_WITH(a_selection_that_is_pushed_out_of_view_stays_selected, EGRESS_SETTINGS),
        VM_TEST_WITH(keys_stop_start_and_fence_the_selected_vm, EGRESS_SETTINGS),
        VM_TEST_WITH(a_setting_that_is_not_in_force_is_not_passed_off_as_done, EGRESS_SETTINGS),
        VM_TEST_WITH(helpdesk_may_start_but_not_set_egress, EGRESS_SETTINGS),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A sandbox whose lease has run out passes nothing through its proxy. The servers are this
 * program's own, in a network namespace of its own. */
#include "agent/process/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/egress.h"
#include "tests/support/net/socket.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define LEASE (2 * SECOND)
#define LEASE_TEST(test) VM_TEST_WITH(test, EGRESS_SETTINGS "lease = 2s")

/* It waits for the file `go`, then writes to its tunnel, asks for two more, and keeps what comes.
 */
#define WORKER                                                                                     \
    "%s(until dial 127.0.0.1:%u; [ $status = 200 ]; do sleep .1; done; touch dialled\n"            \
    " until [ -e go ]; do sleep .02; done; echo outward >&3\n"                                     \
    " echo $(via " MODEL_HOST ") $(via unknown.test:443) >answers\n"                               \
    " head -n1 <&3 >received; sleep 600) >/dev/null 2>&1 &"

static const char *home_file(struct vm *vm, const char *name)
{
    AUTO_ERROR struct error missing = {0};
    AUTO_FREE char *text = file_read_in(vm_path(vm, "home"), name, &missing);
    return site_text(vm->site, "%s", text ? text : "");
}

/* Returns the server's end of the worker's tunnel. */
static int start_worker(const struct laptop *laptop)
{
    struct vm *vm = laptop->vm;
    uint16_t port = 0;
    AUTO_FD int listener = socket_listen(&port);
    ADMIN(vm->site->admin, "vms", "allow", VM_NAME, "unknown.test",
          site_text(vm->site, "127.0.0.1:%u", (unsigned)port));
    vm_await_policy(vm);
    laptop_output(laptop, site_text(vm->site, WORKER, EGRESS_FUNCTIONS, (unsigned)port));
    WAIT_UNTIL(file_exists(vm_path(vm, "home/dialled")));
    return socket_accept(listener);
}

/* A name that does not resolve would get 502, so 503 shows that it was never looked up. */
static void expect_locked(struct vm *vm, int server)
{
    const int64_t lapse = clock_steady() + LEASE;
    WAIT_UNTIL(clock_steady() > lapse);
    dprintf(server, "inward\n");
    expect_exit(START("touch", vm_path(vm, "home/go")), 0, "");
    WAIT_UNTIL(*home_file(vm, "answers"));
    assert_string_equal(home_file(vm, "answers"), "503 503\n");
    assert_false(fd_is_readable(server, LEASE / 4));
    assert_string_equal(home_file(vm, "received"), "");
}

static void tunnels_pause_while_the_agent_is_frozen_and_resume_on_contact(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_FD int server = start_worker(&laptop);
    process_signal(&vm->agent, SIGSTOP);
    expect_locked(vm, server);

    process_signal(&vm->agent, SIGCONT);
    WAIT_UNTIL(text_equal(home_file(vm, "received"), "inward\n") && fd_is_readable(server, 0));
    char bytes[16] = "";
    assert_true(recv(server, bytes, sizeof bytes - 1, 0) > 0);
    assert_string_equal(bytes, "outward\n");
    assert_string_equal(egress_try(&laptop, "via", MODEL_HOST " unknown.test:443"), "ok 502");
    assert_int_equal(call_count(vm->site->admin, "events", "type:egress.refused"), 0);
}

static void what_a_revoked_laptop_queued_while_locked_never_leaves(void **state)
{
    struct vm *vm = *state;
    vm_use_relay(vm);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop other = laptop_new(vm, VM_OWNER, "other");
    AUTO_FD int server = start_worker(&lost);
    vm_partition(vm);
    device_change(vm->site->admin, lost.device, "revoke");
    expect_locked(vm, server);

    vm_reconnect(vm);
    laptop_await_receipt(&lost);
    WAIT_UNTIL(fd_is_readable(server, 0));
    assert_true(recv(server, &(char){0}, 1, 0) <= 0);
    assert_string_equal(egress_try(&other, "via", MODEL_HOST), "ok");
}

int main(void)
{
    egress_make_network();
    const struct CMUnitTest tests[] = {
        LEASE_TEST(tunnels_pause_while_the_agent_is_frozen_and_resume_on_contact),
        LEASE_TEST(what_a_revoked_laptop_queued_while_locked_never_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

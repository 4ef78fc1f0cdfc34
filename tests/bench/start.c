/* How long a stopped container takes to accept SSH: from the sending of `start` to sshd's greeting.
 * The floor beside it is the time to that greeting from a container that runs already. */
#include "agent/process/fd.h"
#include "base/text.h"
#include "tests/support/laptop.h"
#include "tests/support/net/socket.h"
#include "tests/support/timing.h"

#include <poll.h>
#include <sys/pidfd.h>
#include <unistd.h>

enum {
    ROUNDS = 50,
    MOST_MEDIAN_MILLISECONDS = 300,
};

/* A stopped one's gate hangs up at once. */
static bool greets(const struct vm *vm)
{
    AUTO_FD int fd = socket_connect(vm->port);
    char greeting[5] = "";
    return read(fd, greeting, sizeof greeting - 1) > 0 && text_equal(greeting, "SSH-");
}

static double time_greeting(struct vm *vm, const char *first)
{
    const double began = timing_now();
    if (first)
        vm_change(vm, first);
    while (!greets(vm)) {
        assert_true(timing_now() - began < (double)WAIT_TIMEOUT);
        poll(NULL, 0, 1);
    }
    return timing_now() - began;
}

static double time_login(const struct laptop *laptop)
{
    const double began = timing_now();
    AUTO_PROCESS struct process ssh = laptop_start(laptop, "true");
    AUTO_FD int process = pidfd_open(ssh.pid, 0);
    assert_true(fd_is_readable(process, WAIT_TIMEOUT));
    const double took = timing_now() - began;
    assert_int_equal(process_wait(&ssh), 0);
    return took;
}

static void stop_as_owner(const struct laptop *laptop)
{
    call_post(laptop->device, "/v1/device/vms/stop", json_object());
    WAIT_UNTIL(text_equal(vm_field(laptop->vm, "difference"), ""));
}

static void a_stopped_container_accepts_ssh_within_300_milliseconds(void **state)
{
    static const char *const titles[] = {"start sent to sshd's greeting",
                                         "greeting, already running", "ssh true, starting it",
                                         "ssh true, already running"};
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    double times[COUNT(titles)][ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        stop_as_owner(&laptop);
        times[0][i] = time_greeting(vm, "start");
        times[1][i] = time_greeting(vm, NULL);
        stop_as_owner(&laptop);
        times[2][i] = time_login(&laptop);
        times[3][i] = time_login(&laptop);
    }
    double medians[COUNT(titles)];
    for (size_t i = 0; i < COUNT(titles); i++) {
        medians[i] = timing_rank(times[i], ROUNDS, 50);
        print_message("%-32s median %5.1f ms   p99 %5.1f ms\n", titles[i], medians[i],
                      timing_rank(times[i], ROUNDS, 99));
    }
    print_message("stopped / running: %.1f to the greeting, %.1f to ssh's exit (%s, %d rounds)\n",
                  medians[0] / medians[1], medians[2] / medians[3], vm->mode->name, ROUNDS);
    assert_true(medians[0] <= MOST_MEDIAN_MILLISECONDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(a_stopped_container_accepts_ssh_within_300_milliseconds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

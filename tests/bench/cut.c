/* How long a stolen laptop keeps its shell: from the sending of the revocation to ssh's exit. The
 * floor beside it is the time that ssh takes to exit when its sandbox is simply killed. */
#include "agent/fd.h"
#include "agent/sandbox/cgroup.h"
#include "agent/sandbox/init.h"
#include "tests/support/laptop.h"
#include "tests/support/timing.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/pidfd.h>

enum {
    ROUNDS = 100,
    MOST_MEDIAN_MILLISECONDS = 25,
};

struct watch {
    struct loop *loop;
    double ended;
    bool answered;
};

static void on_exit_of_ssh(void *context, int fd, UNUSED short events)
{
    struct watch *watch = context;
    watch->ended = timing_now();
    loop_unwatch(watch->loop, fd);
}

static void on_answer(void *context, json_t *body, UNUSED const struct error *err)
{
    struct watch *watch = context;
    watch->answered = true;
    assert_non_null(body);
}

static struct process open_shell(const struct laptop *laptop)
{
    struct process ssh = laptop_open(laptop, "sleep 600");
    vm_await_sessions(laptop->vm, "status:open", 1);
    return ssh;
}

static double time_revocation(const struct laptop *laptop)
{
    struct site *site = laptop->vm->site;
    AUTO_PROCESS struct process ssh = open_shell(laptop);
    AUTO_FD int process = pidfd_open(ssh.pid, 0);
    AUTO_JSON json_t *body = json_object();
    struct watch watch = {.loop = site->loop};
    loop_watch(site->loop, process, POLLIN, on_exit_of_ssh, &watch);
    const double began = timing_now();
    api_send(site->admin->api, &(struct api_request){device_route(laptop->device, "revoke"), body,
                                                     .done = on_answer, .context = &watch});
    while (watch.ended == 0 || !watch.answered)
        loop_turn(site->loop);
    return watch.ended - began;
}

static double time_kill_alone(const struct laptop *laptop)
{
    struct vm *vm = laptop->vm;
    AUTO_PROCESS struct process ssh = open_shell(laptop);
    AUTO_FD int process = pidfd_open(ssh.pid, 0);
    const char *id =
        rows_column(vm->site, call_rows(vm->site->admin, "sessions", "status:open"), "id");
    AUTO_JSON json_t *cell =
        json_load_file(vm_path(vm, site_text(vm->site, "cells/%s", id)), 0, NULL);
    struct init init = {(pid_t)json_number(cell, "pid"), json_number(cell, "started"), -1};
    assert_true(init.pid == 0 || init_reopen(&init));
    const double began = timing_now();
    assert_true(init.pid ? init_kill(&init) : cgroup_kill(json_text(cell, "cgroup")));
    assert_true(fd_is_readable(process, PATIENCE));
    const double took = timing_now() - began;
    fd_close(&init.fd);
    vm_await_sessions(vm, "status:open", 0);
    return took;
}

static double report(const char *what, double *times)
{
    const double median = timing_rank(times, ROUNDS, 50);
    print_message("%-32s median %5.1f ms   p99 %5.1f ms\n", what, median,
                  timing_rank(times, ROUNDS, 99));
    return median;
}

static void a_revocation_ends_ssh_within_25_milliseconds(void **state)
{
    struct vm *vm = *state;
    double kills[ROUNDS];
    double cuts[ROUNDS];
    double receipts[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        const struct laptop laptop = laptop_new(vm, VM_OWNER, site_text(vm->site, "laptop-%d", i));
        kills[i] = time_kill_alone(&laptop);
        cuts[i] = time_revocation(&laptop);
        receipts[i] = (double)json_number(laptop_await_receipt(&laptop), "milliseconds");
    }
    const double floor = report("kill alone to ssh's exit", kills);
    const double cut = report("revocation sent to ssh's exit", cuts);
    report("commit to confirmed receipt", receipts);
    print_message("revocation / kill alone: %.1f (%s, %d rounds)\n", cut / floor, vm->mode->name,
                  ROUNDS);
    assert_true(cut <= MOST_MEDIAN_MILLISECONDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {VM_TEST(a_revocation_ends_ssh_within_25_milliseconds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

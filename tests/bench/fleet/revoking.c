/* How long a stolen laptop keeps its shell: from the sending of the revocation to ssh's exit. The
 * floor beside it is the time that ssh takes to exit when its sandbox is simply killed. */
#include "agent/process/cgroup.h"
#include "agent/process/fd.h"
#include "agent/process/init.h"
#include "tests/bench/fleet/results.h"
#include "tests/bench/fleet/stage.h"
#include "tests/support/laptop.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>

#define OWNER "victim@example.com"
#define OPEN "status:open " OWNER

enum {
    ROUNDS = 100,
    HANDSHAKES_PER_SECOND = 200,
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
    vm_await_sessions(laptop->vm, OPEN, 1);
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
    const char *id = rows_column(vm->site, call_rows(vm->site->admin, "sessions", OPEN), "id");
    AUTO_JSON json_t *cell =
        json_load_file(vm_path(vm, site_text(vm->site, "cells/%s", id)), 0, NULL);
    struct init init = {(pid_t)json_number(cell, "pid"), json_number(cell, "started"), -1};
    assert_true(init.pid == 0 || init_reopen(&init));
    const double began = timing_now();
    assert_true(init.pid ? init_kill(&init) : cgroup_kill(json_text(cell, "cgroup")));
    assert_true(fd_is_readable(process, WAIT_TIMEOUT));
    const double took = timing_now() - began;
    fd_close(&init.fd);
    vm_await_sessions(vm, OPEN, 0);
    return took;
}

static struct laptop next_victim(struct vm *vm)
{
    return laptop_new(vm, OWNER,
                      site_text(vm->site, "victim-%zu", json_array_size(vm->site->kept)));
}

/* Runs a command over and over. Killing the shell ends the loop, and lets the last run finish. */
static struct process keep_running(struct site *site, const char *command)
{
    AUTO_FREE char *program = process_path("sandbox-admin");
    return admin_start(site->admin, WORDS("sh", "-c",
                                          site_text(site,
                                                    "trap 'kill $!; exit' TERM; while :; do \"$0\" "
                                                    "%s >/dev/null & wait $! || exit; done",
                                                    command),
                                          program));
}

static void measure_cuts_under_load(struct stage *stage, struct vm *vm)
{
    struct site *site = stage->site;
    struct process load[] = {
        keep_running(site, site_text(site, "spend import %s", stage->bill_file)),
        keep_running(site, "audit export")};
    stage->crowd->visitors_served = 0;
    stage->crowd->visitors_per_second = HANDSHAKES_PER_SECOND;
    const double began = timing_now();
    double cuts[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        const struct laptop laptop = next_victim(vm);
        cuts[i] = time_revocation(&laptop);
    }
    stage->crowd->visitors_per_second = 0;
    result_add("revoke during an import and an export, p99", timing_rank(cuts, ROUNDS, 99), " ms",
               AT_MOST, 100);
    result_add("handshakes meanwhile",
               (double)stage->crowd->visitors_served * SECOND / (timing_now() - began), "/s",
               NO_TARGET, 0);
    for (size_t i = 0; i < COUNT(load); i++) {
        if (process_has_ended(&load[i]))
            fail_msg("the load has stopped: %s", load[i].err);
        process_signal(&load[i], SIGTERM);
        process_wait(&load[i]);
        process_free(&load[i]);
    }
}

void measure_cuts(struct stage *stage)
{
    seed_user(stage->site, OWNER, NULL, NULL);
    struct vm *vm = vm_run_on(stage->site, "vm-victim", OWNER);
    double kills[ROUNDS];
    double cuts[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        const struct laptop laptop = next_victim(vm);
        kills[i] = time_kill_alone(&laptop);
        cuts[i] = time_revocation(&laptop);
        laptop_await_receipt(&laptop);
    }
    result_compare("revoke to ssh's exit", timing_rank(cuts, ROUNDS, 50), "the kill alone",
                   timing_rank(kills, ROUNDS, 50), " ms", AT_MOST, 3);
    result_add("revoke to ssh's exit, p99", timing_rank(cuts, ROUNDS, 99), " ms", NO_TARGET, 0);
    measure_cuts_under_load(stage, vm);
    vm_free(vm);
}

/* They are held first, so that one filter marks exactly those. Their owners have the crowd's VMs.
 */
void measure_mass_revoke(struct stage *stage)
{
    struct site *site = stage->site;
    const json_t *rows = json_object_get(
        call_get(site->admin, "/v1/devices?q=status:active&sort=user&limit=%d", PAGE_MAX_ROWS),
        "rows");
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(ids, json_object_get(json_array_get(rows, i), "id"));
    call_post(site->admin, "/v1/devices/hold", json_pack("{soss}", "ids", ids, "reason", "recall"));
    WAIT_UNTIL(call_count(site->admin, "devices", "reason:recall cut:unconfirmed") == 0);

    AUTO_TERMINAL struct terminal *console = stage_console(site->admin, "devices");
    console_press(console, "/reason:recall\r", "1,000 of ");
    console_press(console, "*", "1000 marked");
    console_press(console, "R", "Revoke 1000 laptops?");
    const double began = timing_now();
    console_press(console, "1000\r", "Revoked 1000 laptops");
    terminal_wait_gone(console, "Waiting for the VMs");
    result_add("revoke 1,000 marked laptops, until confirmed", timing_now() - began, " ms", AT_MOST,
               SECOND);
    assert_int_equal(call_count(site->admin, "devices", "reason:recall"), 0);
}

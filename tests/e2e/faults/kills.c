/* The portal and the agent, ended at random points under load. Usage: faults_kills [KILLS [SEED]].
 * The seed fixes what is done and when; where that finds the programs is up to the scheduler. */
#include "base/text.h"
#include "tests/support/load.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

enum {
    LONGEST_CALM = 250,
    LONGEST_OUTAGE = 100,
    REVOKE_WINDOW = 30,
    ROUNDS_PER_LINE = 12
};

/* The signal for each program, or 0. They are taken in turn, so a short run has each. */
static const struct blow {
    int portal, agent;
} blows[] = {{SIGKILL, 0}, {0, SIGKILL}, {SIGKILL, SIGKILL}, {SIGTERM, SIGTERM}};

static int64_t kills = 3;
static int64_t seed = 1;

struct theft {
    struct laptop laptop;
    const char *key;
    const char *sleeper;
    struct process shell;
    struct timer timer;
    bool revoked;
};

static void on_revoked(void *context, UNUSED json_t *reply, const struct error *err)
{
    struct theft *theft = context;
    if (err && err->code != ERROR_UNREACHABLE)
        fail_msg("revoking: %s", err->cause);
    theft->revoked = !err;
    if (err)
        timer_start(theft->laptop.vm->site->loop, &theft->timer, REVOKE_WINDOW);
}

static void revoke_stolen(void *context)
{
    struct theft *theft = context;
    AUTO_JSON json_t *body = json_object();
    api_send(theft->laptop.vm->site->admin->api,
             &(struct api_request){device_route(theft->laptop.device, "revoke"), body,
                                   API_CHANGES_ONCE, WAIT_TIMEOUT, WAIT_TIMEOUT, .done = on_revoked,
                                   .context = theft});
}

/* The thief has a shell, a process that outlives it, and a certificate for the next connection. */
static void steal(struct theft *theft, struct vm *vm, size_t round)
{
    struct site *site = vm->site;
    *theft = (struct theft){laptop_new(vm, VM_OWNER, site_text(site, "stolen-%zu", round)),
                            laptop_new_key(site), sleeper_new(site),
                            .timer = {revoke_stolen, .context = theft}};
    laptop_certify(&theft->laptop, theft->key);
    theft->shell =
        ssh_with_key(vm, theft->key, NULL, site_text(site, "setsid %s & wait", theft->sleeper));
    WAIT_UNTIL(sleeper_runs(theft->sleeper));
}

static void check_locked_out(struct theft *theft)
{
    assert_refused(theft->laptop.device, "/v1/whoami", NULL, "revoked", "has been revoked");
    laptop_await_receipt(&theft->laptop);
    assert_false(sleeper_runs(theft->sleeper));
    expect_exit(theft->shell, SSH_FAILED, "");
    expect_exit(ssh_with_key(theft->laptop.vm, theft->key, NULL, "true"), SSH_FAILED, "denied");
}

static void await_end(struct process *process, int signal)
{
    if (signal && process_wait(process) != (signal == SIGKILL ? 128 + SIGKILL : 0))
        fail_msg("it exited with %d:\n%s", process->exit_code, process->err);
}

static void strike(struct load *load, const struct blow *blow)
{
    struct vm *vm = load->vm;
    process_signal(&vm->site->portal, blow->portal);
    process_signal(&vm->agent, blow->agent);
    await_end(&vm->site->portal, blow->portal);
    await_end(&vm->agent, blow->agent);
    load_run(load, rng_between(&load->rng, 0, LONGEST_OUTAGE));
    if (blow->agent) {
        load_note_agent_end(load);
        vm_launch(vm);
    }
    if (blow->portal)
        site_start(vm->site);
}

static void nothing_acknowledged_is_lost_or_doubled_and_no_revoked_laptop_gets_in(void **state)
{
    struct vm *vm = *state;
    vm_make_lasting(vm);
    struct load load;
    load_open(&load, vm, (uint64_t)seed);
    struct rng rng = {(uint64_t)seed};
    struct theft theft = {0};
    size_t rounds = 0;
    for (int64_t dealt = 0; dealt < kills || rounds < COUNT(blows); rounds++) {
        const char *earlier_key = theft.key;
        steal(&theft, vm, rounds);
        load_start(&load);
        const int64_t calm = REVOKE_WINDOW + rng_between(&rng, 0, LONGEST_CALM);
        timer_start(vm->site->loop, &theft.timer, calm - rng_between(&rng, 0, REVOKE_WINDOW));
        load_run(&load, calm);

        const struct blow *blow = &blows[rounds % COUNT(blows)];
        dealt += blow->portal == SIGKILL || blow->agent == SIGKILL;
        strike(&load, blow);
        if (earlier_key) /* while the programs are still finding their feet */
            expect_exit(ssh_with_key(vm, earlier_key, load.coder.account, "true"), SSH_FAILED, "");
        WAIT_UNTIL((load_run(&load, REVOKE_WINDOW), theft.revoked));
        load_stop(&load);
        check_locked_out(&theft);
        if ((rounds + 1) % ROUNDS_PER_LINE == 0)
            print_message("%" PRId64 " kills so far\n", dealt);
    }
    load_check(&load);
    assert_int_equal(call_count(vm->site->admin, "events", "type:device.revoked"), rounds);
    assert_int_equal(call_count(vm->site->admin, "events", "type:device.cut"), rounds);
    print_message("%zu rounds: %zu changes tried, %zu replies lost, %zu events, %zu sessions, "
                  "%d model calls\n",
                  rounds, json_object_size(load.outcomes), load.doubts,
                  json_array_size(load.events), json_array_size(load.coder.sessions),
                  load.coder.calls);
    load_close(&load);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seed = clock_now();
    if ((argc > 1 && !text_to_number(argv[1], &kills)) ||
        (argc > 2 && !text_to_number(argv[2], &seed)))
        fatal("KILLS and SEED must be whole numbers");
    print_message("%" PRId64 " kills, seed %" PRId64 "\n", kills, seed);
    const struct CMUnitTest tests[] = {
        VM_TEST(nothing_acknowledged_is_lost_or_doubled_and_no_revoked_laptop_gets_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

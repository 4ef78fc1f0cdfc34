/* Random sequences of blocks, stops, crashes, partitions, restores and rollbacks on the real
 * programs. tests/support/model/judge.h says what is checked after each step.
 *
 *   faults_model                      a few fixed seeds, which cover every kind of step
 *   faults_model RUNS STEPS [SEED]    that many runs, from SEED upwards
 *   faults_model PLAN                 one run of the given steps
 *
 * A seed fixes the steps. Where each one finds the programs is up to the scheduler. */
#include "base/text.h"
#include "tests/support/model/judge.h"
#include "tests/support/model/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIXED_STEPS = 30,
    LOG_TAIL_BYTES = 2000
};

static const int64_t fixed_seeds[] = {227, 318, 1836};

struct run {
    char name[48];
    int64_t seed; /* negative for a plan that was given as text */
    struct plan plan;
    size_t begun;
    bool passed;
    struct judge *judge;
};

static void no_byte_no_false_confirmation_and_no_lost_file(void **state)
{
    struct run *run = *state;
    struct judge *judge = run->judge = xcalloc(1, sizeof *judge);
    judge_open(judge);
    while (run->begun < run->plan.count)
        judge_step(judge, run->plan.steps[run->begun++]);
    print_message("%zu steps: %zu logins refused, %zu confirmations checked, %zu files written\n",
                  run->begun, judge->refusals, judge->confirmations, judge->model.file_count);
    run->passed = true;
}

/* cmocka would cut these texts short. */
static void print_log(const char *name, struct process *process)
{
    if (!process->out)
        return;
    process_has_ended(process);
    const size_t length = strlen(process->err);
    fprintf(stderr, "-- the end of the log of %s:\n%s", name,
            process->err + length - LESSER(length, LOG_TAIL_BYTES));
}

static void print_failure(const struct run *run)
{
    AUTO_FREE char *steps = plan_to_text(&run->plan, run->begun);
    fprintf(stderr, "It failed at step %zu, the last of these. To run them again:\n", run->begun);
    if (run->seed >= 0)
        fprintf(stderr, "  make model SEED=%" PRId64 " RUNS=1 STEPS=%zu\nor, to edit them:\n",
                run->seed, GREATER(run->begun, 1));
    fprintf(stderr, "  make model PLAN='%s'\n", steps);
    struct world *world = &run->judge->world;
    if (world->site)
        print_log("the portal", &world->site->portal);
    for (size_t vm = 0; vm < MODEL_VMS && world->vms[vm]; vm++)
        print_log(plan_vm_name(vm), &world->vms[vm]->agent);
}

static int end_run(void **state)
{
    struct run *run = *state;
    if (!run->passed)
        print_failure(run);
    judge_close(run->judge);
    free(run->judge);
    return 0;
}

/* Frees the plan. Returns the number of failures, as cmocka does. */
static int run_plan(struct plan plan, int64_t seed)
{
    struct run run = {"the given steps", .seed = seed, .plan = plan};
    if (seed >= 0)
        snprintf(run.name, sizeof run.name, "seed %" PRId64, seed);
    const struct CMUnitTest tests[] = {{run.name, no_byte_no_false_confirmation_and_no_lost_file,
                                        .teardown_func = end_run, .initial_state = &run}};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    model_plan_free(&run.plan);
    return failures;
}

static void the_fixed_seeds_take_every_kind_of_step(UNUSED void **state)
{
    bool taken[STEP_KINDS] = {false};
    bool hurried = false;
    for (size_t i = 0; i < COUNT(fixed_seeds); i++) {
        AUTO_PLAN struct plan plan = plan_from_seed((uint64_t)fixed_seeds[i], FIXED_STEPS);
        for (const struct step *step = plan.steps; step < plan.steps + plan.count; step++) {
            taken[step->kind] = true;
            hurried = hurried || step->hurried;
        }
    }
    for (enum step_kind kind = 0; kind < STEP_KINDS; kind++)
        if (!taken[kind])
            fail_msg("no fixed seed takes the step %s", plan_step_name(kind));
    assert_true(hurried);
}

static void both_commands_that_a_failure_prints_give_the_same_steps_again(UNUSED void **state)
{
    AUTO_PLAN struct plan whole = plan_from_seed(7, 200);
    AUTO_FREE char *printed = plan_to_text(&whole, 150);
    AUTO_PLAN struct plan seeded = plan_from_seed(7, 150);
    assert_made(plan_to_text(&seeded, seeded.count), printed);

    AUTO_ERROR struct error err = {0};
    AUTO_PLAN struct plan read = {0};
    assert_done(plan_from_text(&read, printed, &err), &err);
    assert_made(plan_to_text(&read, read.count), printed);
}

static int run_fixed_seeds(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixed_seeds_take_every_kind_of_step),
        cmocka_unit_test(both_commands_that_a_failure_prints_give_the_same_steps_again),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; i < COUNT(fixed_seeds); i++)
        failures += run_plan(plan_from_seed((uint64_t)fixed_seeds[i], FIXED_STEPS), fixed_seeds[i]);
    return failures;
}

static _Noreturn void refuse(const char *why)
{
    fprintf(stderr, "faults_model: %s\n", why);
    exit(EXIT_USAGE);
}

static int64_t number_from(const char *text, int64_t least)
{
    int64_t number = 0;
    if (!text_to_number(text, &number) || number < least || number > INT32_MAX)
        refuse("RUNS and STEPS must be whole numbers from 1, and SEED from 0, to 2147483647");
    return number;
}

static int run_text(const char *text)
{
    AUTO_ERROR struct error err = {0};
    struct plan plan = {0};
    if (!plan_from_text(&plan, text, &err))
        refuse(err.cause);
    return run_plan(plan, -1);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc <= 2)
        return (argc == 2 ? run_text(argv[1]) : run_fixed_seeds()) != 0;
    const int64_t runs = number_from(argv[1], 1);
    const size_t steps = (size_t)number_from(argv[2], 1);
    const int64_t first = argc > 3 ? number_from(argv[3], 0) : clock_now() % 1000000000;
    AUTO_BUF struct buf failed = {0};
    for (int64_t seed = first; seed < first + runs; seed++)
        if (run_plan(plan_from_seed((uint64_t)seed, steps), seed) != 0)
            buf_printf(&failed, " %" PRId64, seed);
    printf("%" PRId64 " run%s of %zu steps from seed %" PRId64 ". Seeds that failed:%s\n", runs,
           text_plural(runs), steps, first, failed.length ? buf_text(&failed) : " none");
    return failed.length != 0;
}

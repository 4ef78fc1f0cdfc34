/* A budget that blocks: from a session's own usage to the proxy, the diagnosis, and back. */
#include "base/text.h"
#include "tests/support/diagnosis.h"
#include "tests/support/egress.h"
#include "tests/support/spend/telemetry.h"

static void a_spent_budget_closes_the_model_and_nothing_else_until_it_is_raised(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    ADMIN(site->admin, "vms", "egress", VM_NAME, "open");
    ADMIN(site->admin, "spend", "budget", "5", "--user", VM_OWNER, "--block");
    AUTO_PROCESS struct process calling = laptop_open(
        &laptop, EGRESS_FUNCTIONS "dial " MODEL_HOST "; echoes; cat <&3; echo the shell lives");
    process_wait_for(&calling, "ok\n");

    telemetry_post(&laptop, telemetry_batch(site, "claude-sonnet-5", clock_now(), 0, 3, 2000000));
    process_wait_for(&calling, "the shell lives\n");
    const char *targets = MODEL_HOST " us-east5-aiplatform.google.test:443 other.test:443";
    assert_string_equal(egress_try(&laptop, "via", targets), "403 403 ok");
    WAIT_UNTIL(text_equal(diagnosed_cause(site), "budget_spent"));
    expect_diagnosis(site, "budget", "budget_spent", "their own budget is spent");
    assert_contains(ADMIN(site->admin, "vms", "show", VM_NAME), "model calls are blocked");

    ADMIN(site->admin, "spend", "budget", "50", "--user", VM_OWNER, "--block");
    vm_await_policy(vm);
    assert_string_equal(egress_try(&laptop, "via", targets), "ok ok ok");
    assert_string_equal(diagnosed_cause(site), "none");
}

int main(void)
{
    egress_make_network();
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(a_spent_budget_closes_the_model_and_nothing_else_until_it_is_raised,
                     EGRESS_SETTINGS),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "agent/portal/backoff.h"
#include "base/clock.h"
#include "tests/support/test.h"

static void retries_slow_down_to_one_a_second(UNUSED void **state)
{
    struct backoff backoff = {0};
    assert_in_range(backoff_after_failure(&backoff), 25, 50);
    for (int i = 0; i < 100; i++)
        assert_in_range(backoff_after_failure(&backoff), i < 5 ? 50 : SECOND / 2, SECOND);
}

static void an_idle_agent_waits_a_part_of_the_spread_whatever_it_is_told(UNUSED void **state)
{
    for (int i = 0; i < 100; i++) {
        assert_in_range(backoff_when_idle(40 * SECOND), 4 * SECOND, 40 * SECOND);
        assert_in_range(backoff_when_idle(INT64_MAX), 0, MINUTE);
    }
    assert_int_equal(backoff_when_idle(0), 0);
    assert_int_equal(backoff_when_idle(-1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retries_slow_down_to_one_a_second),
        cmocka_unit_test(an_idle_agent_waits_a_part_of_the_spread_whatever_it_is_told)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/clock.h"
#include "portal/google/pace.h"
#include "tests/support/test.h"

static void backoff_doubles_up_to_its_limit_and_varies(UNUSED void **state)
{
    static const int64_t wholes[][2] = {{1, 1000}, {2, 2000}, {5, 16000}, {7, 60000}, {900, 60000}};
    for (size_t i = 0; i < COUNT(wholes); i++) {
        const int64_t first = backoff(wholes[i][0], SECOND, MINUTE);
        bool varies = false;
        for (int draw = 0; draw < 100; draw++) {
            const int64_t pause = backoff(wholes[i][0], SECOND, MINUTE);
            assert_in_range(pause, wholes[i][1] / 2, wholes[i][1]);
            varies |= pause != first;
        }
        assert_true(varies);
    }
}

static void no_minute_holds_more_calls_than_the_quota(UNUSED void **state)
{
    enum {
        LIMIT = 60
    };
    struct quota quota = quota_new(LIMIT);
    int64_t times[500];
    int64_t now = HOUR;
    for (size_t i = 0; i < COUNT(times); i++) {
        now += (int64_t)(i * 37 % 400);
        const int64_t wait = quota_take(&quota, now);
        times[i] = now += wait;
        assert_true(i < LIMIT ? wait == 0 : times[i] - times[i - LIMIT] > MINUTE);
    }
    assert_in_range(now - HOUR, 8 * MINUTE, 9 * MINUTE);
    quota_free(&quota);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backoff_doubles_up_to_its_limit_and_varies),
        cmocka_unit_test(no_minute_holds_more_calls_than_the_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

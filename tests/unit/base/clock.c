#include "base/clock.h"

#include "tests/support/test.h"

#include <stdlib.h>
#include <time.h>

/* Europe/Athens, spelled out so that no zone database is needed. */
#define ATHENS "EET-2EEST,M3.5.0/3,M10.5.0/4"
#define MARCH_1 INT64_C(1772373731250) /* 2026-03-01T14:02:11.250Z */

static void times_are_written_in_utc_or_the_local_zone(UNUSED void **state)
{
    assert_string_equal(clock_rfc3339(MARCH_1).text, "2026-03-01T14:02:11Z");
    assert_string_equal(clock_rfc3339_ms(MARCH_1).text, "2026-03-01T14:02:11.250Z");
    assert_string_equal(clock_local(MARCH_1).text, "2026-03-01 16:02:11");
    assert_string_equal(clock_local_time(MARCH_1 + 100 * DAY).text, "17:02:11");
}

static void rfc3339_is_read_with_its_offset_and_only_if_real(UNUSED void **state)
{
    int64_t time = 0;
    assert_true(clock_parse_rfc3339("2026-03-01T08:32:11.2509-05:30", &time));
    assert_int_equal(time, MARCH_1);
    assert_true(clock_parse_rfc3339("2024-02-29T00:00:00Z", &time));
    assert_int_equal(time, INT64_C(1709164800000));
    static const char *const wrong[] = {"",
                                        "2026-02-29T00:00:00Z",
                                        "2100-02-29T00:00:00Z",
                                        "2026-13-01T00:00:00Z",
                                        "2026-03-01T24:00:00Z",
                                        "2026-03-01T14:02:11",
                                        "2026-03-01T14:02:11Zx"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(clock_parse_rfc3339(wrong[i], &time));
}

static void spans_take_one_unit(UNUSED void **state)
{
    int64_t span = 0;
    assert_true(clock_parse_span("90m", &span));
    assert_int_equal(span, 5400000);
    static const char *const wrong[] = {"", "90", "m", "1h30m", "-1h", "999999999999w"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(clock_parse_span(wrong[i], &span));
    assert_string_equal(clock_span_short(-SECOND).text, "0s");
    assert_string_equal(clock_span_short(47 * HOUR).text, "47h");
    assert_string_equal(clock_span_short(41 * DAY).text, "41d");
    assert_string_equal(clock_relative(MARCH_1 - 2 * DAY, MARCH_1).text, "2 days ago");
    assert_string_equal(clock_relative(MARCH_1 + HOUR, MARCH_1).text, "in 1 hour");
    assert_string_equal(clock_relative(MARCH_1 - SECOND, MARCH_1).text, "just now");
}

static void expect_period(const char *text, int64_t now, const char *start, int64_t length)
{
    struct period period = {0};
    assert_true(clock_parse_period(text, now, &period));
    assert_string_equal(clock_rfc3339(period.start).text, start);
    assert_int_equal(period.end - period.start, length);
}

static void a_date_is_a_local_day_even_when_the_clocks_change(UNUSED void **state)
{
    expect_period("2026-03-01", MARCH_1, "2026-02-28T22:00:00Z", 24 * HOUR);
    expect_period("2026-03-29", MARCH_1, "2026-03-28T22:00:00Z", 23 * HOUR);
    expect_period("2026-10-25", MARCH_1, "2026-10-24T21:00:00Z", 25 * HOUR);
    expect_period("2026-07-01 12:00:30", MARCH_1, "2026-07-01T09:00:30Z", SECOND);
}

static void a_clock_time_is_the_most_recent_one(UNUSED void **state)
{
    expect_period("9:30", MARCH_1, "2026-03-01T07:30:00Z", MINUTE);
    expect_period("23:00", MARCH_1, "2026-02-28T21:00:00Z", MINUTE);
    expect_period("23:00", MARCH_1 + 28 * DAY, "2026-03-28T21:00:00Z", MINUTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_written_in_utc_or_the_local_zone),
        cmocka_unit_test(rfc3339_is_read_with_its_offset_and_only_if_real),
        cmocka_unit_test(spans_take_one_unit),
        cmocka_unit_test(a_date_is_a_local_day_even_when_the_clocks_change),
        cmocka_unit_test(a_clock_time_is_the_most_recent_one),
    };
    setenv("TZ", ATHENS, 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

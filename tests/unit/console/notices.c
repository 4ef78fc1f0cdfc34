/* The console's messages and alerts have limited room, and say when something did not fit. */
#include "tui/console/notices.h"

#include "base/clock.h"
#include "tests/support/test.h"
#include "tui/console/alerts.h"

static char *shown(struct notices *notices)
{
    AUTO_SHEET struct sheet sheet = {0};
    notices_describe(notices, &sheet);
    return sheet_format(&sheet, "");
}

static void failures_that_newer_ones_displace_are_counted_until_dismissed(UNUSED void **state)
{
    struct notices notices = {0};
    for (int i = 1; i <= 5; i++)
        notices_add(&notices, NOTICE_SERIOUS, TONE_BAD, "failure %d", i);
    AUTO_FREE char *text = shown(&notices);
    assert_contains(text, "2 earlier failures");
    assert_contains(text, "failure 5");
    notices_dismiss(&notices, NOTICE_SERIOUS);
    assert_made(shown(&notices), "");
}

static void alerts_remember_that_some_were_dropped(UNUSED void **state)
{
    struct alerts alerts = {0};
    const int64_t now = clock_now();
    for (int i = 0; i < 100; i++) {
        assert_false(alerts.overflowed);
        AUTO_JSON json_t *event = json_pack("{sssoso}", "type", "session.outflow", "device",
                                            json_sprintf("dev_%d", i), "time", json_from_time(now));
        alerts_consider(&alerts, event, now);
    }
    while (alerts_latest(&alerts)) {
        assert_true(alerts.overflowed);
        alerts_drop_latest(&alerts);
    }
    assert_false(alerts.overflowed);
    alerts_free(&alerts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failures_that_newer_ones_displace_are_counted_until_dismissed),
        cmocka_unit_test(alerts_remember_that_some_were_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

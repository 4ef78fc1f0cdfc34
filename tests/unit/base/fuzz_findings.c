/* Inputs on which a target in tests/fuzz/ once broke a promise. */
#include "api/audit/walk.h"
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/decimal.h"
#include "base/file.h"
#include "import/directory/file.h"
#include "tests/support/test.h"
#include "widgets/keys.h"

static void rounding_cannot_carry_an_amount_past_the_largest(UNUSED void **state)
{
    assert_true(decimal_parse("999999999999999999.9999999999994", &(decimal){0}));
    assert_false(decimal_parse("999999999999999999.9999999999995", &(decimal){0}));
}

static void a_zone_cannot_move_a_time_to_where_it_cannot_be_written(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_made(filter_for_portal(&events_resource, "time:>=9999-12-31T23:59-02:00", &err),
                "time:>=9999-12-31T23:59:59.999Z");
    assert_false(clock_parse_rfc3339("9999-12-31T23:59:00-02:00", &(int64_t){0}));
    assert_false(clock_parse_rfc3339("1970-01-01T00:00:00.250+02:00", &(int64_t){0}));
}

static void a_mouse_report_that_is_no_click_leaves_no_trace(UNUSED void **state)
{
    AUTO(key_decoder_free) struct key_decoder decoder = {0};
    struct key key;
    buf_add(&decoder.unread, "\033[<0;0;0M\033[<0;1;-2147483648M\033[<17;9;6M!");
    assert_true(key_decoder_next(&decoder, &key));
    assert_int_equal(key.code, '!');
    assert_true(key.x == 0 && key.y == 0);
}

static void a_header_with_no_line_end_is_tried_with_every_separator(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    AUTO(directory_free) struct directory directory = {0};
    AUTO_FREE char *path = path_join(test_folder(), "people.csv");
    assert_done(file_write(path, "UPN;mail;x\tmail\tname\tteam", FILE_PRIVATE, &err), &err);
    assert_done(directory_read(&directory, path, &err), &err);
    assert_string_equal(directory.columns, "mail, name, team");
}

static void no_event_can_take_the_last_number(UNUSED void **state)
{
    struct walk walk = {0};
    assert_false(walk_step(&walk, INT64_MAX, "{}", NULL, ""));
    assert_int_equal(walk.seq, 0);
    walk_free(&walk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_cannot_carry_an_amount_past_the_largest),
        cmocka_unit_test(a_zone_cannot_move_a_time_to_where_it_cannot_be_written),
        cmocka_unit_test(a_mouse_report_that_is_no_click_leaves_no_trace),
        cmocka_unit_test(a_header_with_no_line_end_is_tried_with_every_separator),
        cmocka_unit_test(no_event_can_take_the_last_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

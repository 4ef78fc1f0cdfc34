#include "base/text.h"

#include "tests/support/test.h"

static void honest_text_passes_the_sanitiser_unchanged(UNUSED void **state)
{
    assert_made(text_safe("Μαρία 王小明 Jose\u0301 100%s"), "Μαρία 王小明 Jose\u0301 100%s");
    assert_made(text_safe(""), "");
}

static void tricks_come_out_spelled_and_stay_so(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"\x1b[2J", "\\x1b[2J"},
        {"a\r\n\tb\x7f", "a\\x0d\\x0a\\x09b\\x7f"},
        {"\xc2\x9b", "\\u009b"},
        {"\xe2\x80\xaexy\xe2\x80\xac", "\\u202exy\\u202c"},
        {"a\u200bb\u2028", "a\\u200bb\\u2028"},
        {"\U000e0041", "\\U000e0041"},
        {"\xff\xc0\xaf", "\\xff\\xc0\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"cut\xe7\x8e", "cut\\xe7\\x8e"},
        {"\u0301x", "\\u0301x"},
        {"e\u0301\u0301\u0301\u0301", "e\u0301\u0301\u0301\\u0301"},
        {"x\u200dy\ufe0f", "xy"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_made(text_safe(cases[i][0]), cases[i][1]);
        assert_made(text_safe(cases[i][1]), cases[i][1]);
    }
}

static void repair_replaces_only_invalid_bytes(UNUSED void **state)
{
    assert_made(text_repair("ά\xff\x1b"), "ά\ufffd\x1b");
}

static void width_counts_columns_and_not_bytes(UNUSED void **state)
{
    assert_int_equal(text_width("Μαρία"), 5);
    assert_int_equal(text_width("王小明"), 6);
    assert_int_equal(text_width("Jose\u0301"), 4);
    assert_int_equal(text_prefix("王小明", 3), 3);
    assert_int_equal(text_prefix("e\u0301x", 1), 3);
}

static void fitting_never_splits_a_character_or_overflows(UNUSED void **state)
{
    assert_made(text_fit("maria", 5), "maria");
    assert_made(text_fit("maria-mbp", 5), "mari…");
    assert_made(text_fit("王小明", 4), "王…");
    assert_made(text_fit("e\u0301e\u0301e\u0301", 2), "e\u0301…");
    assert_made(text_fit("\x1b[2J", 5), "\\x1b…");
    assert_made(text_fit("maria", 1), "…");
    assert_made(text_fit("maria", 0), "");
    assert_made(text_fit("maria", -3), "");
}

static char *wrapped(const char *text, int columns)
{
    AUTO_STRLIST struct strlist lines = {0};
    text_wrap(&lines, text, columns);
    return strlist_join(&lines, "|");
}

static void wrapping_breaks_at_spaces_where_there_are_any(UNUSED void **state)
{
    assert_made(wrapped("one two three four", 7), "one two|three|four");
    assert_made(wrapped("abcdefgh", 3), "abc|def|gh");
    assert_made(wrapped("王小明", 1), "王|小|明");
    assert_made(wrapped("", 10), "");
}

static void numbers_are_grouped_and_read_strictly(UNUSED void **state)
{
    assert_made(text_count(999), "999");
    assert_made(text_count(12408), "12,408");
    assert_made(text_count(-100000), "-100,000");
    int64_t number = 0;
    assert_true(text_to_number("9223372036854775807", &number));
    assert_int_equal(number, INT64_MAX);
    static const char *const wrong[] = {"", "-1", " 1", "1x", "9223372036854775808"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(text_to_number(wrong[i], &number));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_text_passes_the_sanitiser_unchanged),
        cmocka_unit_test(tricks_come_out_spelled_and_stay_so),
        cmocka_unit_test(repair_replaces_only_invalid_bytes),
        cmocka_unit_test(width_counts_columns_and_not_bytes),
        cmocka_unit_test(fitting_never_splits_a_character_or_overflows),
        cmocka_unit_test(wrapping_breaks_at_spaces_where_there_are_any),
        cmocka_unit_test(numbers_are_grouped_and_read_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

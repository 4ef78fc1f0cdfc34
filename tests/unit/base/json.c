#include "base/json.h"

#include "tests/support/test.h"

static void safe_encoding_escapes_tricks_and_keeps_the_value(UNUSED void **state)
{
    AUTO_JSON json_t *value = json_string("ά\x1b\x7f\xc2\x9b\u200f\U000e0041\n");
    AUTO_FREE char *encoded = json_encode_safe(value, false);
    assert_string_equal(encoded, "\"ά\\u001B\\u007f\\u009b\\u200f\\udb40\\udc41\\n\"");
    AUTO_JSON json_t *decoded = json_loads(encoded, JSON_DECODE_ANY, NULL);
    assert_true(json_equal(decoded, value));
}

static void invalid_text_is_repaired_and_absent_members_read_as_empty(UNUSED void **state)
{
    AUTO_JSON json_t *object = json_object();
    json_set_text(object, "name", "x\xff");
    json_set_text(object, "absent", NULL);
    json_set_nonempty(object, "empty", "");
    assert_made(json_encode(object), "{\"name\":\"x\ufffd\"}");
    assert_string_equal(json_text(NULL, "name"), "");
    assert_int_equal(json_number(object, "name"), 0);
    assert_int_equal(json_time(object, "name"), 0);
}

static void any_value_displays_as_plain_text(UNUSED void **state)
{
    AUTO_JSON json_t *value = json_pack("{s[ss]sisn}", "roles", "a", "b", "repeats", 3, "none");
    assert_made(json_display(value), "roles=a, b  repeats=3  none=");
    assert_made(json_display(NULL), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(safe_encoding_escapes_tricks_and_keeps_the_value),
        cmocka_unit_test(invalid_text_is_repaired_and_absent_members_read_as_empty),
        cmocka_unit_test(any_value_displays_as_plain_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "widgets/keys.h"

#include "base/text.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define AUTO_DECODER AUTO(key_decoder_free)
#define ESC "\033"
#define PASTE(text) ESC "[200~" text ESC "[201~"

static void spell(struct buf *keys, struct key key)
{
    static const struct {
        int32_t code;
        const char *name;
    } names[] = {{PRESS_ENTER, "enter"},         {PRESS_ESCAPE, "esc"},
                 {PRESS_BACKSPACE, "backspace"}, {PRESS_UP, "up"},
                 {PRESS_HOME, "home"},           {PRESS_PAGE_DOWN, "pgdn"},
                 {PRESS_WORD_LEFT, "word-left"}, {CONTROL('C'), "ctrl-c"}};
    if (key.code == PRESS_PASTE)
        buf_printf(keys, "<paste %s>", key.pasted);
    else if (key_is_printable(key.code))
        text_add_character(keys, key.code);
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i].code == key.code)
            buf_printf(keys, "<%s>", names[i].name);
    free(key.pasted);
}

/* The keys in those bytes, when they arrive `step` at a time. */
static char *feed(struct key_decoder *decoder, const char *bytes, size_t step)
{
    struct buf keys = {0};
    for (size_t at = 0, length = strlen(bytes); at < length; at += step) {
        buf_add_bytes(&decoder->unread, bytes + at, LESSER(step, length - at));
        for (struct key key; key_decoder_next(decoder, &key);)
            spell(&keys, key);
    }
    return buf_take(&keys);
}

static void assert_keys(const char *bytes, const char *expected)
{
    for (size_t step = 1; step <= strlen(bytes); step++) {
        AUTO_DECODER struct key_decoder decoder = {0};
        assert_made(feed(&decoder, bytes, step), expected);
        assert_int_equal(key_decoder_timeout(&decoder), 0);
    }
}

static void keys_are_the_same_however_the_bytes_are_split(UNUSED void **state)
{
    assert_keys("aά田💻\r\n\b\177\003", "aά田💻<enter><enter><backspace><backspace><ctrl-c>");
    assert_keys(ESC "[A" ESC "OA" ESC "[H" ESC "[1~" ESC "[6~", "<up><up><home><home><pgdn>");
    assert_keys(ESC "[1;5D" ESC "b", "<word-left><word-left>");
    assert_keys(ESC "j" ESC ESC "[A", "<esc>j<esc><up>");
}

static void unknown_sequences_and_invalid_bytes_give_no_keys(UNUSED void **state)
{
    assert_keys(ESC "[24;80R" ESC "OR" ESC "[1;2H" ESC "[[A" ESC "[201~x", "x");
    assert_keys("\xffx\xc3y\xe7\x94z\x80", "xyz");
    assert_keys(ESC "[1\003", "<ctrl-c>");
    assert_keys(ESC "[1άx", "άx");
}

static void a_paste_is_one_key_with_one_printable_line(UNUSED void **state)
{
    assert_keys("a" PASTE("Ryes\r") "b", "a<paste Ryes>b");
    assert_keys(PASTE("one\r\ntwo\tthree\n"), "<paste one two three>");
    assert_keys(PASTE("\003\032" ESC "[Aά\xff"), "<paste [Aά>");
    assert_keys(PASTE("") PASTE("x"), "<paste ><paste x>");
}

static void a_lone_escape_becomes_the_key_after_a_short_silence(UNUSED void **state)
{
    AUTO_DECODER struct key_decoder decoder = {0};
    struct key key;
    assert_made(feed(&decoder, ESC, 1), "");
    assert_in_range(key_decoder_timeout(&decoder), 1, 100);
    assert_true(key_decoder_give_up(&decoder, &key));
    assert_int_equal(key.code, PRESS_ESCAPE);
    assert_made(feed(&decoder, "[x", 1), "[x");
}

static void a_paste_whose_escape_came_early_is_still_a_paste(UNUSED void **state)
{
    AUTO_DECODER struct key_decoder decoder = {0};
    struct key key;
    assert_made(feed(&decoder, ESC, 1), "");
    assert_true(key_decoder_give_up(&decoder, &key));
    assert_made(feed(&decoder, "[200~Ryes\r" ESC "[201~j", 1), "<paste Ryes>j");
}

static void an_unfinished_sequence_is_dropped_after_a_long_silence(UNUSED void **state)
{
    AUTO_DECODER struct key_decoder decoder = {0};
    struct key key;
    assert_made(feed(&decoder, ESC "[1;", 1), "");
    assert_true(key_decoder_timeout(&decoder) >= SECOND);
    assert_false(key_decoder_give_up(&decoder, &key));
    assert_made(feed(&decoder, "j", 1), "j");
}

static void a_stalled_paste_stays_a_paste_until_ctrl_c_and_silence(UNUSED void **state)
{
    AUTO_DECODER struct key_decoder decoder = {0};
    struct key key;
    assert_made(feed(&decoder, ESC "[200~some\003text", 1), "");
    assert_int_equal(key_decoder_timeout(&decoder), 0);
    assert_made(feed(&decoder, "Ryes\r\003", 1), "");
    assert_true(key_decoder_timeout(&decoder) > 0);
    assert_false(key_decoder_give_up(&decoder, &key));
    assert_made(feed(&decoder, "j", 1), "j");
}

static void a_huge_paste_is_cut_short_and_none_of_it_becomes_keys(UNUSED void **state)
{
    AUTO_DECODER struct key_decoder decoder = {0};
    AUTO_FREE char *huge = xasprintf(PASTE("%01000000d") "j", 0);
    AUTO_FREE char *keys = feed(&decoder, huge, 4096);
    assert_true(text_starts_with(keys, "<paste 000"));
    assert_in_range(strlen(keys), 1000, 100000);
    assert_string_equal(strchr(keys, '>'), ">j");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_the_same_however_the_bytes_are_split),
        cmocka_unit_test(unknown_sequences_and_invalid_bytes_give_no_keys),
        cmocka_unit_test(a_paste_is_one_key_with_one_printable_line),
        cmocka_unit_test(a_lone_escape_becomes_the_key_after_a_short_silence),
        cmocka_unit_test(a_paste_whose_escape_came_early_is_still_a_paste),
        cmocka_unit_test(an_unfinished_sequence_is_dropped_after_a_long_silence),
        cmocka_unit_test(a_stalled_paste_stays_a_paste_until_ctrl_c_and_silence),
        cmocka_unit_test(a_huge_paste_is_cut_short_and_none_of_it_becomes_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

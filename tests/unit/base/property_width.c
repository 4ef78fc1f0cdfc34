/* The width of anyone's text, held against a terminal emulator. */
#include "base/buf.h"
#include "base/text.h"
#include "tests/support/property.h"

#include <string.h>
#include <vterm.h>

enum {
    CASES = 3000,
    SCREEN_COLUMNS = 400,
};

static char *any_text(struct rng *rng)
{
    static const char *const pieces[] = {
        "a",      "word",   " ",      "  ",   "ά",  "田",     "한",           "Ｗ",        "ｶ",
        "😀",      "\u0301", "\u0e31", "\t",   "\n", "\033[A", "\u202e\u202c", "\u200d",    "\ufe0f",
        "\u00ad", "\xff",   "\xe7",   "\x7f", "…",  "\u00a0", "\xc2\x9b",     "\U000e0041"};
    struct buf text = {0};
    for (size_t count = rng_index(rng, 25); count > 0; count--)
        buf_add(&text, ONE_OF(rng, pieces));
    return buf_take(&text);
}

/* How far the text moves the cursor, which must stay on its row. */
static int drawn_width(VTerm *terminal, const char *text)
{
    static const char start[] = "\033[2;1H>";
    VTermPos cursor;
    vterm_input_write(terminal, start, strlen(start));
    vterm_input_write(terminal, text, strlen(text));
    vterm_state_get_cursorpos(vterm_obtain_state(terminal), &cursor);
    assert_int_equal(cursor.row, 1);
    return cursor.col - 1;
}

static void text_takes_the_columns_that_it_is_said_to(void **state)
{
    FOR_EACH_CASE (rng, CASES) {
        AUTO_FREE char *text = any_text(&rng);
        AUTO_FREE char *safe = text_safe(text);
        assert_int_equal(text_width(safe), drawn_width(*state, safe));
    }
}

static void fitting_cuts_only_what_it_must(void **state)
{
    FOR_EACH_CASE (rng, CASES) {
        const int columns = 1 + (int)rng_index(&rng, 40);
        AUTO_FREE char *text = any_text(&rng);
        AUTO_FREE char *safe = text_safe(text);
        AUTO_FREE char *fitted = text_fit(text, columns);
        if (drawn_width(*state, safe) <= columns) {
            assert_string_equal(fitted, safe);
            continue;
        }
        const size_t kept = strlen(fitted) - strlen("…");
        assert_in_range(drawn_width(*state, fitted), columns - 1, columns);
        assert_string_equal(fitted + kept, "…");
        assert_int_equal(strncmp(fitted, safe, kept), 0);
    }
}

static char *without_spaces(const char *text)
{
    return text_fill(text, (const char *const[][2]){{" ", ""}}, 1);
}

static void wrapping_fits_and_loses_nothing_but_spaces(void **state)
{
    FOR_EACH_CASE (rng, CASES) {
        const int columns = 2 + (int)rng_index(&rng, 40);
        AUTO_FREE char *text = any_text(&rng);
        AUTO_STRLIST struct strlist lines = {0};
        text_wrap(&lines, text, columns);
        for (size_t i = 0; i < lines.count; i++)
            assert_in_range(drawn_width(*state, lines.items[i]), 0, columns);
        AUTO_FREE char *safe = text_safe(text);
        AUTO_FREE char *expected = without_spaces(safe);
        AUTO_FREE char *joined = strlist_join(&lines, "");
        assert_made(without_spaces(joined), expected);
    }
}

static int open_terminal(void **state)
{
    *state = vterm_new(3, SCREEN_COLUMNS);
    vterm_set_utf8(*state, 1);
    vterm_state_reset(vterm_obtain_state(*state), 1);
    return 0;
}

static int close_terminal(void **state)
{
    vterm_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY_TEST(text_takes_the_columns_that_it_is_said_to),
        PROPERTY_TEST(fitting_cuts_only_what_it_must),
        PROPERTY_TEST(wrapping_fits_and_loses_nothing_but_spaces),
    };
    return cmocka_run_group_tests(tests, open_terminal, close_terminal);
}

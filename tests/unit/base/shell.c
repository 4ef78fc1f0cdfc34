#include "base/shell.h"

#include "tests/support/process.h"
#include "tests/support/test.h"

static char *words_of(const char *line)
{
    AUTO_STRLIST struct strlist words = shell_split(line).words;
    return strlist_join(&words, "|");
}

static void a_word_is_quoted_only_when_it_must_be(UNUSED void **state)
{
    assert_made(shell_quote("https://a.example.com:8443"), "https://a.example.com:8443");
    assert_made(shell_quote(""), "''");
    assert_made(shell_quote("o'neil"), "'o'\\''neil'");
}

static void a_real_shell_and_our_own_read_a_quoted_word_back(UNUSED void **state)
{
    for (const char *const *word = WORDS("a b", "o'neil", "$HOME `true`", "\\\"*", "~", "Μαρία");
         *word; word++) {
        AUTO_FREE char *quoted = shell_quote(*word);
        AUTO_FREE char *script = xasprintf("printf %%s %s", quoted);
        AUTO_PROCESS struct process shell = RUN("sh", "-c", script);
        assert_string_equal(shell.out, *word);
        assert_made(words_of(quoted), *word);
    }
}

static void a_line_splits_as_a_shell_would_split_it(UNUSED void **state)
{
    assert_made(words_of("  a  'b c'd \"e\\\"\\n\" f\\ g "), "a|b cd|e\"\\n|f g");
    struct shell_line open = shell_split("revoke 'maria m");
    assert_true(open.in_word && open.in_quote);
    assert_int_equal(open.last_start, 7);
    strlist_free(&open.words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_word_is_quoted_only_when_it_must_be),
        cmocka_unit_test(a_real_shell_and_our_own_read_a_quoted_word_back),
        cmocka_unit_test(a_line_splits_as_a_shell_would_split_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

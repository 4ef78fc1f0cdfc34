#include "base/options.h"

#include "base/shell.h"
#include "tests/support/test.h"

#include <stdlib.h>

static const struct option_spec output = {"output", 'o', .value = "FORMAT", .help = "the format"};
static const struct option_spec yes = {"yes", .help = "do not ask"};

/* "words / output / yes", or the error's cause. */
static char *parsed(const char *line)
{
    AUTO_STRLIST struct strlist words = shell_split(line).words;
    AUTO_ARGUMENTS struct arguments arguments = {0};
    AUTO_ERROR struct error err = {0};
    struct option_set known = {0};
    option_set_add(&known, OPTIONS(&output, &yes));
    const bool fine = arguments_parse(&arguments, &known, words.items, words.count, &err) &&
                      arguments_check_repeats(&arguments, NULL, &err);
    free(known.items);
    if (!fine)
        return xstrdup(err.cause);
    AUTO_FREE char *rest = strlist_join(&arguments.words, " ");
    const char *format = arguments_value(&arguments, &output);
    return xasprintf("%s / %s / %s", rest, format ? format : "none",
                     arguments_value(&arguments, &yes) ? "yes" : "no");
}

static void options_stand_anywhere_in_any_spelling(UNUSED void **state)
{
    assert_made(parsed("devices list"), "devices list / none / no");
    assert_made(parsed("--output json devices --yes list"), "devices list / json / yes");
    assert_made(parsed("list --output=a=b"), "list / a=b / no");
    assert_made(parsed("list -ocsv"), "list / csv / no");
    assert_made(parsed("revoke - -- --yes"), "revoke - --yes / none / no");
}

static void a_wrong_option_is_named(UNUSED void **state)
{
    assert_made(parsed("--token=secret"), "unknown option --token");
    assert_made(parsed("--ye"), "unknown option --ye");
    assert_made(parsed("--yes=no"), "--yes takes no value");
    assert_made(parsed("list -o"), "--output needs a value: --output FORMAT");
}

static void a_second_value_is_refused_in_any_spelling(UNUSED void **state)
{
    assert_made(parsed("-o json list -ocsv"), "--output was given more than once");
    assert_made(parsed("--output=json --yes -o json"), "--output was given more than once");
    assert_made(parsed("--yes list --yes"), "list / none / yes");
    assert_made(parsed("-o json -- -o csv"), "-o csv / json / no");
}

static void values_are_checked_when_they_are_read(UNUSED void **state)
{
    AUTO_ARGUMENTS struct arguments arguments = {0};
    AUTO_STRLIST struct strlist values = {0};
    AUTO_ERROR struct error err = {0};
    int64_t number = 0;
    assert_null(arguments_require(&arguments, &output, &err));
    assert_string_equal(err.cause, "--output is missing");
    arguments_set(&arguments, &output, "a,b");
    arguments_set(&arguments, &output, "11");
    assert_true(arguments_check_repeats(&arguments, OPTIONS(&output), &err));
    arguments_values(&arguments, &output, &values);
    assert_made(strlist_join(&values, "|"), "a|b|11");
    assert_true(arguments_number(&arguments, &output, 1, 11, &number, &err));
    assert_false(arguments_number(&arguments, &output, 1, 10, &number, &err));
    assert_string_equal(err.next, "Give a whole number from 1 to 10.");
    assert_false(arguments_allow(&arguments, OPTIONS(&yes), NULL, "demo", &err));
    assert_string_equal(err.cause, "--output does not go with demo");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_stand_anywhere_in_any_spelling),
        cmocka_unit_test(a_wrong_option_is_named),
        cmocka_unit_test(a_second_value_is_refused_in_any_spelling),
        cmocka_unit_test(values_are_checked_when_they_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

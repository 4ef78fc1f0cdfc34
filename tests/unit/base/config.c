#include "base/config.h"

#include "base/file.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct example {
    char *name;
    int64_t workers;
    int64_t life;
};

static const struct config_key keys[] = {
    {"name", CONFIG_TEXT, offsetof(struct example, name), "prod", .help = "A name."},
    {"workers", CONFIG_NUMBER, offsetof(struct example, workers), "4", "How many.", 1, .most = 8},
    {"life", CONFIG_SPAN, offsetof(struct example, life), "1m", "How long.", SECOND, .most = DAY},
    {0},
};

/* The settings, or the error's cause without its folder. */
static char *loaded(const char *text)
{
    AUTO_FREE char *path = path_join(test_folder(), "a.conf");
    AUTO_ERROR struct error err = {0};
    struct example example = {0};
    assert_done(file_write(path, text, FILE_PRIVATE, &err), &err);
    char *result =
        config_load(keys, path, &example, &err)
            ? xasprintf("%s %" PRId64 " %" PRId64, example.name, example.workers, example.life)
            : xstrdup(err.cause + strlen(test_folder()) + 1);
    config_free(keys, &example);
    return result;
}

static void a_file_outranks_the_defaults(UNUSED void **state)
{
    AUTO_FREE char *template = config_template(keys);
    assert_made(loaded(template), "prod 4 60000");
    assert_made(loaded("name =\nlife=2h"), "prod 4 7200000");
    assert_made(loaded("\ufeffname = a b\r\n  workers = 8\r\n"), "a b 8 60000");
}

static void a_fault_is_named_by_file_and_line(UNUSED void **state)
{
    assert_made(loaded("# note\n\nnmae = a\nname = b"), "a.conf:3: unknown key \"nmae\"");
    assert_made(loaded("name = a\nname = b"), "a.conf:2: name is set twice");
    assert_made(loaded("workers = 9"), "a.conf:1: workers cannot be \"9\"");
    assert_made(loaded("life = 60"), "a.conf:1: life cannot be \"60\"");
    assert_made(loaded("junk\nnmae = a"), "a.conf:1: this is not a setting");
    assert_made(loaded("[x]\nname = a"), "a.conf:2: unknown key \"x.name\"");
}

static void any_line_end_and_any_length_is_read(UNUSED void **state)
{
    assert_made(loaded("# note\rname = a\rworkers = 2\r"), "a 2 60000");
    assert_made(loaded("# note\r\rname: a\r\nworkers = 9\n"), "a.conf:4: workers cannot be \"9\"");
    AUTO_FREE char *line = xasprintf("name = %0100000d\nworkers = 2", 7);
    AUTO_FREE char *expected = xasprintf("%0100000d 2 60000", 7);
    assert_made(loaded(line), expected);
}

static void a_file_from_windows_or_a_web_page_is_read(UNUSED void **state)
{
    assert_made(loaded("\u00a0name\u00a0=\u00a0a\u00a0b\u00a0\nworkers = 2\u00a0# two"),
                "a\u00a0b 2 60000");

    static const char utf16[] = "\xff\xfen\0a\0m\0e\0=\0\xfc\0\r\0\n";
    AUTO_FREE char *path = path_join(test_folder(), "utf16.conf");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(utf16, sizeof utf16, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    AUTO_ERROR struct error err = {0};
    struct example example = {0};
    assert_done(config_load(keys, path, &example, &err), &err);
    assert_made(example.name, "ü");
}

static void a_comment_is_no_part_of_a_value(UNUSED void **state)
{
    assert_made(loaded("workers = 2 # two\nlife = 2h\t#long\nname = a ; note"), "a 2 7200000");
    assert_made(loaded("workers = # the default\nlife = #2h"), "prod 4 60000");
    assert_made(loaded("name = \"a\" # it's \"a\"\nworkers = '2' ; two"), "a 2 60000");
    assert_made(loaded("name = a.conf # this very file"), "a.conf 4 60000");
}

static void a_value_keeps_its_own_marks(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_done(file_write_in(test_folder(), "a # b", "", FILE_PRIVATE, &err), &err);
    const char *const values[] = {"https://h/a#b;c", "#secret", "Lab #2", "a # b",
                                  "\"a\" b \"c\"",   "\"a\"#b", "it's"};
    for (size_t i = 0; i < COUNT(values); i++) {
        AUTO_FREE char *line = xasprintf("name = %s", values[i]);
        AUTO_FREE char *expected = xasprintf("%s 4 60000", values[i]);
        assert_made(loaded(line), expected);
    }
    assert_made(loaded("name = \" x # y ;z\""), " x # y ;z 4 60000");
}

static void a_mark_that_could_be_either_is_named(UNUSED void **state)
{
    const char *const lines[] = {"\nname = x # y", "\nname = x #y", "\nname = Lab #2 # y",
                                 "\nname = # y"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_made(loaded(lines[i]),
                    "a.conf:2: the # may start a comment, or be part of the value of name");
    assert_made(loaded("name = ;secret"),
                "a.conf:1: the ; may start a comment, or be part of the value of name");
}

static void a_command_keeps_its_quotes_for_the_shell(UNUSED void **state)
{
    static const struct config_key commands[] = {
        {"run", CONFIG_TEXT, 0, "", "A command.", .is_command = true}, {0}};
    AUTO_FREE char *path = path_join(test_folder(), "b.conf");
    AUTO_FREE char *command = NULL;
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(path, "run = \"/my tools/x\" # note\r", FILE_PRIVATE, &err), &err);
    assert_done(config_load(commands, path, &command, &err), &err);
    assert_string_equal(command, "\"/my tools/x\" # note");
}

/* The file after the name and three workers were saved into it, or the error's cause. */
static char *saved(const char *before, const char *name)
{
    AUTO_FREE char *path = path_join(test_folder(), "a.conf");
    AUTO_FREE char *copy = xstrdup(name);
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(path, before, FILE_PRIVATE, &err), &err);
    if (!config_save(keys, path, &(struct example){copy, 3, MINUTE}, FILE_PRIVATE, &err))
        return xstrdup(err.cause + strlen(test_folder()) + 1);
    return file_read(path, &err);
}

static void saving_changes_only_what_differs(UNUSED void **state)
{
    assert_made(saved("# mine\rlife = 1m # short\r#workers = 4\rname = a\r", "b"),
                "# mine\nlife = 1m # short\nworkers = 3\nname = b\n");
    assert_made(saved("", "prod"), "workers = 3\n");
    assert_made(saved("damaged", "x # y"), "name = \"x # y\"\nworkers = 3\n");
    assert_made(saved("", "\"x\" ;y"), "name = '\"x\" ;y'\nworkers = 3\n");
    assert_made(saved("", "x\rlife = 1s"), "a.conf cannot hold that value of name");
}

static void a_required_key_must_be_set(UNUSED void **state)
{
    static const struct config_key needed[] = {
        {"portal", CONFIG_TEXT, 0, "", "The address.", .required = true}, {0}};
    AUTO_FREE char *portal = NULL;
    AUTO_ERROR struct error err = {0};
    assert_false(config_load(needed, "/dev/null", &portal, &err));
    assert_string_equal(err.cause, "/dev/null does not set portal");
}

static char *blamed(const char *text, const char *names)
{
    AUTO_FREE char *path = path_join(test_folder(), "a.conf");
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(path, text, FILE_PRIVATE, &err), &err);
    error_set(&err, ERROR_CONFLICT, "no good");
    assert_false(config_blame(&err, path, names));
    assert_int_equal(err.code, ERROR_CONFLICT);
    return xstrdup(err.cause + strlen(test_folder()) + 1);
}

static void a_later_fault_is_named_by_the_lines_of_its_keys(UNUSED void **state)
{
    static const char text[] = "\ufeffname = a\r\n#life = 1m\r\n\r\n  workers=2\r\nlife =\r\n";
    assert_made(blamed(text, "name"), "a.conf:1: no good");
    assert_made(blamed(text, "life workers name"), "a.conf:4: no good (name is on line 1)");
    assert_made(blamed(text, "life"), "a.conf: no good");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_fault_is_named_by_the_lines_of_its_keys),
        cmocka_unit_test(any_line_end_and_any_length_is_read),
        cmocka_unit_test(a_file_from_windows_or_a_web_page_is_read),
        cmocka_unit_test(a_comment_is_no_part_of_a_value),
        cmocka_unit_test(a_value_keeps_its_own_marks),
        cmocka_unit_test(a_mark_that_could_be_either_is_named),
        cmocka_unit_test(a_command_keeps_its_quotes_for_the_shell),
        cmocka_unit_test(saving_changes_only_what_differs),
        cmocka_unit_test(a_required_key_must_be_set),
        cmocka_unit_test(a_file_outranks_the_defaults),
        cmocka_unit_test(a_fault_is_named_by_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

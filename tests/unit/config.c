#include "base/config.h"

#include "base/file.h"
#include "tests/support/test.h"

#include <inttypes.h>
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
    AUTO_FREE char *long_line = xasprintf("\nname = %0100000d", 0);
    AUTO_FREE char *too_long = loaded(long_line);
    assert_contains(too_long, "a.conf:2: the line is longer than");
    assert_made(loaded("# note\n\nnmae = a\nname = b"), "a.conf:3: unknown key \"nmae\"");
    assert_made(loaded("name = a\nname = b"), "a.conf:2: name is set twice");
    assert_made(loaded("workers = 9"), "a.conf:1: workers cannot be \"9\"");
    assert_made(loaded("life = 60"), "a.conf:1: life cannot be \"60\"");
    assert_made(loaded("junk\nnmae = a"), "a.conf:1: this is not a setting");
    assert_made(loaded("[x]\nname = a"), "a.conf:2: unknown key \"x.name\"");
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
        cmocka_unit_test(a_required_key_must_be_set),
        cmocka_unit_test(a_file_outranks_the_defaults),
        cmocka_unit_test(a_fault_is_named_by_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

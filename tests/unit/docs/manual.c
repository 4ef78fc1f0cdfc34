/* The manual says what the tables say. */
#include "base/file.h"
#include "base/text.h"
#include "portal/diagnosis/causes.h"
#include "portal/overview/conditions.h"
#include "portal/settings.h"
#include "tests/support/test.h"
#include "tui/command/table.h"
#include "tui/console/bindings.h"
#include "tui/settings.h"

#include <string.h>

static char *read_text(const char *path)
{
    AUTO_ERROR struct error err = {0};
    char *text = file_read(path, &err);
    assert_done(text != NULL, &err);
    return text;
}

static void expect_options(const char *page, const struct option_spec *const *options)
{
    for (; options && *options; options++) {
        AUTO_FREE char *entry = xasprintf("Fl -%s", (*options)->name);
        assert_contains(page, entry);
    }
}

static void the_page_has_every_command_and_option(UNUSED void **state)
{
    AUTO_FREE char *page = read_text("sandbox-admin.1");
    expect_options(page, common_options);
    for (const struct command *const *each = commands_all(); *each; each++) {
        AUTO_FREE char *entry = xasprintf(".It Cm %s", (*each)->name);
        assert_contains(page, entry);
        expect_options(page, (*each)->options);
    }
}

static void the_page_has_no_command_that_the_program_lacks(UNUSED void **state)
{
    AUTO_FREE char *page = read_text("sandbox-admin.1");
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, page, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        if (!text_starts_with(lines.items[i], ".It Cm "))
            continue;
        AUTO_STRLIST struct strlist words = {0};
        size_t length = 0;
        strlist_split(&words, lines.items[i] + strlen(".It Cm "), " ");
        if (!command_find(&words, &length))
            fail_msg("there is no such command: %s", lines.items[i]);
    }
}

static void the_page_has_every_key_that_the_help_has(UNUSED void **state)
{
    AUTO_FREE char *page = read_text("sandbox-admin.1");
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_STRLIST struct strlist documented = {0};
    strlist_split(&lines, page, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts_with(lines.items[i], ".It Ic "))
            strlist_split(&documented, lines.items[i] + strlen(".It Ic "), " \\&");
    for (const struct binding *binding = bindings_all(); binding->run; binding++) {
        AUTO_STRLIST struct strlist keys = {0};
        strlist_split(&keys, binding->help ? binding->label : "", " ↑↓");
        for (size_t i = 0; i < keys.count; i++)
            if (!strlist_has(&documented, keys.items[i]))
                fail_msg("the page lacks the key %s", keys.items[i]);
    }
}

static void every_cause_of_the_diagnosis_is_documented(UNUSED void **state)
{
    AUTO_FREE char *page = read_text("docs/cant-connect.md");
    for (enum cause cause = CAUSE_PORTAL + 1; cause < CAUSE_COUNT; cause++) {
        AUTO_FREE char *entry = xasprintf("`%s`", cause_name(cause));
        assert_contains(page, entry);
    }
}

static void expect_each_named(const char *path, const struct strlist *names)
{
    AUTO_FREE char *page = read_text(path);
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *entry = xasprintf("| `%s` |", names->items[i]);
        assert_contains(page, entry);
    }
}

static void every_condition_of_the_portal_is_documented(UNUSED void **state)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist causes = {0};
    conditions_list_names(&names, &causes);
    expect_each_named("docs/monitoring.md", &names);
    expect_each_named("docs/cant-connect.md", &causes);
}

static void every_setting_of_the_portal_is_documented(UNUSED void **state)
{
    AUTO_FREE char *all = read_text("docs/settings.md");
    for (const struct config_key *key = settings_keys; key->name; key++) {
        AUTO_FREE char *entry = xasprintf("`%s`", key->name);
        assert_contains(all, entry);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_has_every_command_and_option),
        cmocka_unit_test(the_page_has_no_command_that_the_program_lacks),
        cmocka_unit_test(the_page_has_every_key_that_the_help_has),
        cmocka_unit_test(every_cause_of_the_diagnosis_is_documented),
        cmocka_unit_test(every_condition_of_the_portal_is_documented),
        cmocka_unit_test(every_setting_of_the_portal_is_documented),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Tab in real, interactive bash and zsh. */
#include "base/shell.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/files.h"
#include "tests/support/seed.h"
#include "tests/support/terminal.h"
#include "tui/command/candidates.h"
#include "tui/command/table.h"

#include <libgen.h>
#include <stdlib.h>

/* What is typed after the program's name, and the line that it becomes. */
static const char *const lines[][2] = {
    {"devi\trev\tmar\t", "devices revoke maria-mbp ."},
    {"--read-o\taud\tver\t--forg\t", "--read-only audit verify --forget ."},
    {"whoami -o j\t", "whoami -o json ."},
    {"whoami --output=c\t", "whoami --output=csv ."},
    {"devices list stat\the\t", "devices list status:held ."},
    {"devices list status:held,r\t", "devices list status:held,revoked ."},
    {"devices list '!status:r\t", "devices list '!status:revoked' ."},
    {"devices list \\!stat\tr\t", "devices list \\!status:revoked ."},
    {"devices list --sort -see\t", "devices list --sort -seen ."},
    {"users show maria@e\t", "users show maria@example.com ."},
    {"vms add box --user m\t", "vms add box --user maria@example.com ."},
    {"users import peo\t", "users import people.csv ."},
    {"audit check --ca=peo\t", "audit check --ca=people.csv ."},
    {"completion z\t", "completion zsh ."},
    {"devices show evil\t", "devices show evil."},
    {"devices show peo\t", "devices show peo."},
};

static void try_lines(struct site *site, const char *shell, const char *const *arguments,
                      const char *setup)
{
    seed_device(site, "maria@example.com", "maria-mbp", NULL);
    seed_device(site, "eve@example.com", "evil$(id)", NULL);
    file_with(site, "people.csv", "");
    AUTO_FREE char *program = process_path("sandbox-admin");
    AUTO_FREE char *absolute = realpath(program, NULL);
    AUTO_FREE char *bin = shell_quote(dirname(absolute));
    AUTO_FREE char *folder = shell_quote(site->folder);
    const char *script =
        file_with(site, "rc",
                  site_text(site, "PATH=%s:$PATH; cd %s; %s; PS1='ready> '\n", bin, folder, setup));

    /* With standard error on the terminal too, which is where bash draws its line. */
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, "-c|exec \"$0\" \"$@\" 2>&1", "|");
    strlist_add(&words, shell);
    for (; *arguments; arguments++)
        strlist_add(&words, *arguments);
    AUTO_TERMINAL struct terminal *terminal = terminal_start(
        (struct seat){site->admin, (const char *const *)words.items, .program = "/bin/sh"});
    terminal_type(terminal, site_text(site, ". '%s'\r", script));
    terminal_wait_for(terminal, "ready>");
    for (size_t i = 0; i < COUNT(lines); i++) {
        terminal_type(terminal, site_text(site, CTRL_U "sandbox-admin %s.", lines[i][0]));
        terminal_wait_for(terminal, site_text(site, "ready> sandbox-admin %s", lines[i][1]));
    }
}

static void bash_completes(void **state)
{
    try_lines(*state, "bash", WORDS("--norc", "-i"), "eval \"$(sandbox-admin completion bash)\"");
}

static void zsh_completes(void **state)
{
    try_lines(*state, "zsh", WORDS("-f", "-i"),
              "autoload compinit; compinit -u -D; eval \"$(sandbox-admin completion zsh)\"");
}

static void zsh_loads_the_script_from_its_function_path(void **state)
{
    try_lines(*state, "zsh", WORDS("-f", "-i"),
              "sandbox-admin completion zsh >_sandbox-admin; fpath=($PWD $fpath);"
              "autoload compinit; compinit -u -D");
}

static void every_command_and_option_of_the_tables_is_offered(UNUSED void **state)
{
    for (const struct command *const *each = commands_all(); *each; each++) {
        const struct command *command = *each;
        AUTO_STRLIST struct strlist name = {0};
        AUTO_STRLIST struct strlist before = {0};
        strlist_split(&name, command->name, " ");
        for (size_t i = 0; i < name.count; i++) {
            AUTO_CANDIDATES struct candidates found = candidates_find(&before, "", NULL);
            assert_true(strlist_has(&found.words, name.items[i]));
            strlist_add(&before, name.items[i]);
        }
        AUTO_CANDIDATES struct candidates found = candidates_find(&before, "--", NULL);
        for (const struct option_spec *const *option = command->options; option && *option;
             option++) {
            AUTO_FREE char *word = xasprintf("--%s", (*option)->name);
            assert_true(strlist_has(&found.words, word));
        }
    }
}

static void a_portal_that_does_not_answer_only_means_no_names(void **state)
{
    struct site *site = *state;
    seed_device(site, "maria@example.com", "maria-mbp", NULL);
    site_pause(site);
    assert_string_equal(
        ADMIN(site->admin, "completion", "bash", "--line", "sandbox-admin devices show m"),
        "words\nm\n");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "completion", "fish"), "bash or zsh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(bash_completes),
        SITE_TEST(zsh_completes),
        SITE_TEST(zsh_loads_the_script_from_its_function_path),
        cmocka_unit_test(every_command_and_option_of_the_tables_is_offered),
        SITE_TEST(a_portal_that_does_not_answer_only_means_no_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

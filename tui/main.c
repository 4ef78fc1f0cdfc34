#include "base/clock.h"
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "tui/cli/run.h"
#include "tui/command/table.h"
#include "tui/console/run.h"
#include "tui/settings.h"

#include <stdlib.h>

static bool open_console(const struct arguments *arguments, struct error *err)
{
    AUTO_IDENTITY struct identity identity = {0};
    AUTO_FREE char *history =
        path_in_home("XDG_STATE_HOME", ".local/state", "sandbox-admin/history");
    struct console_options options = console_options_from(arguments);
    options.history_path = history;
    return arguments_allow(arguments, common_options, NULL, "the console", err) &&
           arguments_check_repeats(arguments, NULL, err) &&
           settings_load_identity(arguments, &identity, err) &&
           console_run(&identity, &options, err);
}

static void run(struct arguments *arguments, struct error *err)
{
    size_t length = 0;
    clock_use_utc(arguments_value(arguments, &option_utc) != NULL);
    const char *first = arguments->words.count ? arguments->words.items[0] : NULL;
    if (arguments_value(arguments, &option_help) || text_equal(first, "help")) {
        help_print(command_find(&arguments->words, &length));
    } else if (arguments_value(arguments, &option_version)) {
        puts("sandbox-admin " VERSION);
    } else if (arguments->words.count == 0) {
        open_console(arguments, err);
    } else {
        const struct command *command = command_take(&arguments->words, err);
        if (command &&
            arguments_allow(arguments, common_options, command->options, command->name, err) &&
            arguments_check_repeats(arguments, command->repeatable, err))
            cli_run(command, arguments, err);
    }
}

int main(int argc, char **argv)
{
    program_start(argv[0]);
    struct option_set known = {0};
    option_set_add(&known, common_options);
    commands_add_options(&known);

    AUTO_ERROR struct error err = {0};
    AUTO_ARGUMENTS struct arguments arguments = {0};
    if (arguments_parse(&arguments, &known, argv + 1, (size_t)argc - 1, &err))
        run(&arguments, &err);
    free(known.items);
    return program_finish("sandbox-admin", &err);
}

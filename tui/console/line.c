/* A line typed at the `:` prompt. */
#include "api/model/filter.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/command/table.h"
#include "tui/console/bindings.h"
#include "widgets/prompt.h"

#include <stdlib.h>
#include <string.h>

const char *const line_own_words[] = {"help", "quit", NULL};

/* The words went through the shell's rules, which took the quotes that the filter needs. */
static char *filter_of(const struct strlist *words)
{
    struct buf filter = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const size_t head = strcspn(word, ": ");
        const size_t kept = word[head] == ':' ? head + 1 : *word == '!';
        AUTO_FREE char *term = strchr(word, ' ') && !strchr(word, '"')
                                   ? xasprintf("%.*s\"%s\"", (int)kept, word, word + kept)
                                   : xstrdup(word);
        buf_join(&filter, " ", term);
    }
    return buf_take(&filter);
}

static bool open_list(struct console *console, const struct screen *screen,
                      const struct arguments *arguments, struct error *err)
{
    const char *order = screen->is_log ? NULL : arguments_value(arguments, &option_sort);
    AUTO_FREE char *filter = filter_of(&arguments->words);
    AUTO_FREE char *checked = filter_for_portal(screen->resource, filter, err);
    struct sort sort;
    if (!checked || !roles_require(console->roles, screen->resource->permit, err) ||
        (order && !sort_parse(screen->resource, order, &sort, err)))
        return false;
    trail_show(console, screen);
    if (console->pane)
        pane_set_filter(console->pane, filter, false);
    if (console->pane && order)
        window_set_sort(&console->pane->window, sort);
    return true;
}

static bool run_words(struct console *console, struct arguments *arguments, struct error *err)
{
    struct strlist *words = &arguments->words;
    const char *only = words->count == 1 ? words->items[0] : "";
    if (text_equal(only, "quit") || text_equal(only, "q"))
        return console->quitting = true;
    if (words->count == 0 || text_equal(only, "help") || arguments_value(arguments, &option_help)) {
        bindings_show_help(console);
        return true;
    }
    const struct screen *screen = screen_named(only);
    if (screen) {
        strlist_free(words);
        return arguments_allow(arguments, NULL, OPTIONS(&option_sort), screen->resource->name,
                               err) &&
               arguments_check_repeats(arguments, NULL, err) &&
               open_list(console, screen, arguments, err);
    }

    const struct command *command = command_take(words, err);
    if (!command || !arguments_allow(arguments, NULL, command->options, command->name, err) ||
        !arguments_check_repeats(arguments, command->repeatable, err))
        return false;
    if (command->traits & COMMAND_LOCAL) {
        error_set(err, ERROR_USAGE, "%s does not run inside the console", command->name);
        return advise(err, "Run 'sandbox-admin %s' from a shell.", command->name);
    }
    const bool opens =
        (command->traits & COMMAND_OPENS_LIST) && !arguments_value(arguments, &option_file);
    screen = opens ? screen_named(command->resource->name) : NULL;
    if (screen)
        return open_list(console, screen, arguments, err);
    task_start(task_new(console, command, arguments, NULL));
    return true;
}

void line_run(struct console *console, const char *line)
{
    const struct shell_line split = shell_split(line);
    AUTO_STRLIST struct strlist words = split.words;
    if (words.count == 0)
        return;

    /* Advice names commands as a shell would run them. */
    const size_t skipped = text_equal(words.items[0], "sandbox-admin");
    struct option_set known = {0};
    option_set_add(&known, OPTIONS(&option_help));
    commands_add_options(&known);
    AUTO_ARGUMENTS struct arguments arguments = {0};
    AUTO_ERROR struct error err = {0};
    const bool ran =
        (!split.in_quote || fail(&err, ERROR_USAGE, "a quote is not closed")) &&
        arguments_parse(&arguments, &known, words.items + skipped, words.count - skipped, &err) &&
        run_words(console, &arguments, &err);
    free(known.items);
    /* No command here takes a secret, but a line that was pasted by mistake may hold one. */
    prompt_remember(line, ran);
    if (ran)
        return;
    if (!err.next)
        error_set_next(&err, "Press : and ↑ to edit it, or ? for the commands.");
    notices_add_error(&console->notices, NOTICE_RESULT, "", &err);
    input_drop_held(console);
}

/* Taking things out of the console: to the clipboard, or to a file. */
#include "base/clock.h"
#include "base/file.h"
#include "base/fold.h"
#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/command/link.h"
#include "tui/command/table.h"
#include "tui/console/actions.h"
#include "widgets/terminal.h"

#include <string.h>
#include <strings.h>

void act_copy(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    AUTO_JSON json_t *focus = console->reader.title ? NULL : trail_focus(console);
    AUTO_SHEET struct sheet sheet = {0};
    if (focus)
        describe_row(&sheet, trail_focus_screen(console)->resource, link_row(focus),
                     api_now(console->api));
    AUTO_FREE char *row = sheet_format(&sheet, "");
    const char *text = console->reader.title ? console->reader.to_copy : row;
    if (*text)
        terminal_copy(text);
    notices_add(&console->notices, NOTICE_BRIEF, *text ? TONE_GOOD : TONE_WARN, "%s",
                *text ? "Sent to the clipboard, if your terminal allows that."
                      : "Nothing is selected.");
}

/* "devices-2026-03-01-140211.csv" */
static char *usual_name(const char *what, const char *ending)
{
    AUTO_FREE char *stem = fold(what);
    struct time_text now = clock_local(clock_now());
    struct buf name = {0};
    buf_printf(&name, "%s-", stem);
    for (char *space = strchr(name.data, ' '); space; space = strchr(space, ' '))
        *space = '-';
    for (const char *c = now.text; *c; c++)
        if (*c != ':')
            buf_add_char(&name, (char)(*c == ' ' ? '-' : *c));
    buf_add(&name, ending);
    return buf_take(&name);
}

char *path_as_typed(const char *typed)
{
    char *at_home = text_starts_with(typed, "~/") ? path_in_home("HOME", "", typed + 2) : NULL;
    return at_home ? at_home : xstrdup(typed);
}

const struct command *command_to_export(const struct screen *screen)
{
    for (const struct command *command = commands; command < commands + command_count; command++)
        if (command->run == run_list && command->resource == screen->resource)
            return command;
    return NULL;
}

static void export_list(struct console *console, const struct question *question,
                        const char *answer)
{
    const struct window *window = &console->pane->window;
    AUTO_FREE char *path = path_as_typed(answer);
    AUTO_FREE char *sort = sort_format(window->sort);
    struct arguments arguments = {0};
    strlist_add(&arguments.words, window->filter);
    arguments_set(&arguments, &option_sort, sort);
    arguments_set(&arguments, &option_file, path);
    task_start(task_new(console, question->command, &arguments, NULL));
}

void act_export(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    const struct screen *screen = console->view->screen;
    AUTO_FREE char *name = usual_name(screen->title, ".csv");
    input_ask(
        console,
        (struct question){xstrdup("Export to: "),
                          "Every row that the filter matches. End the name with .csv or .jsonl.",
                          command_to_export(screen), .answered = export_list},
        name);
}

static void save_output(struct console *console, UNUSED const struct question *question,
                        const char *answer)
{
    const struct reader *reader = &console->reader;
    if (!reader->to_copy) /* another page has taken its place meanwhile */
        return;
    AUTO_FREE char *path = path_as_typed(answer);
    const char *ending = strrchr(path, '.');
    AUTO_WIPE char *json =
        ending && strcasecmp(ending, ".json") == 0 ? json_encode_safe(reader->value, true) : NULL;
    AUTO_WIPE char *text = json || !reader->markdown
                               ? xasprintf("%s\n", json ? json : reader->to_copy)
                               : xstrdup(reader->markdown);
    AUTO_ERROR struct error err = {0};
    if (file_exists(path)) {
        error_set(&err, ERROR_FAILED, "%s exists", path);
        error_set_next(&err, "It was left alone. Name a new file.");
    } else if (file_write(path, text, FILE_PRIVATE, &err)) {
        notices_add(&console->notices, NOTICE_RESULT, TONE_GOOD, "✓ Saved to %s", path);
        return;
    }
    notices_add_error(&console->notices, NOTICE_RESULT, "", &err);
}

void act_save_output(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    AUTO_FREE char *name =
        usual_name(console->reader.title, console->reader.markdown ? ".md" : ".txt");
    input_ask(console,
              (struct question){xstrdup("Save to: "), "A name that ends with .json gives JSON.",
                                .answered = save_output},
              name);
}

/* The `:` prompt: running a typed line, and completing it. Commands and options are completed as
 * the person types. Names of rows are fetched from the portal on Tab, without blocking. */
#include "api/model/filter.h"
#include "base/fold.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/candidates.h"
#include "tui/command/rows.h"
#include "tui/command/table.h"
#include "tui/console/bindings.h"
#include "widgets/prompt.h"

#include <stdlib.h>
#include <string.h>

/* What the prompt takes besides commands and screens. */
static const char *const builtin_words[] = {"help", "quit", NULL};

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
    nav_show(console, screen);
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

void command_prompt_run(struct console *console, const char *line)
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

enum {
    MOST_NAMES = 50
};

/* The line up to the point: the words before the one being typed, and that one. */
struct place_in_line {
    struct strlist before;
    char *word;
    size_t word_start;
};

static void place_free(struct place_in_line *place)
{
    strlist_free(&place->before);
    free(place->word);
}

#define AUTO_PLACE AUTO(place_free)

static struct place_in_line find_place(void)
{
    AUTO_FREE char *line = xstrndup(prompt_text(), prompt_point());
    struct shell_line split = shell_split(line);
    if (!split.in_word)
        return (struct place_in_line){split.words, xstrdup(""), prompt_point()};
    char *word = split.words.items[--split.words.count];
    split.words.items[split.words.count] = NULL;
    return (struct place_in_line){split.words, word, split.last_start};
}

void completion_clear(struct completion *completion)
{
    api_cancel(completion->call);
    strlist_free(&completion->candidates);
    *completion = (struct completion){0};
}

static bool may_run(const void *console, const struct command *command)
{
    return console_may_run(console, command);
}

void completion_update(struct console *console)
{
    struct completion *completion = &console->completion;
    completion_clear(completion);
    AUTO_PLACE struct place_in_line place = find_place();
    AUTO_CANDIDATES struct candidates candidates =
        candidates_find(&place.before, place.word, &(struct candidate_limit){may_run, console});
    for (const char *const *own = builtin_words; *own && place.before.count == 0; own++)
        candidates_add(&candidates, place.word, *own, "");
    *completion = (struct completion){candidates.words, .command = candidates.command,
                                      .wants_name = candidates.wants_name};
    candidates.words = (struct strlist){0};
}

/* Types as much as the candidates have in common, if that adds to the word. */
static void insert_common(const struct strlist *candidates, bool quoted)
{
    if (candidates->count == 0)
        return;
    const char *first = candidates->items[0];
    size_t length = strlen(first);
    for (size_t i = 1; i < candidates->count; i++)
        while (strncmp(first, candidates->items[i], length) != 0 ||
               ((unsigned char)first[length] & 0xc0) == 0x80)
            length--;
    AUTO_PLACE struct place_in_line place = find_place();
    AUTO_FREE char *common = xstrndup(first, length);
    AUTO_FREE char *written = quoted ? shell_quote(common) : xstrdup(common);
    const bool whole = candidates->count == 1 && length > 0 && common[length - 1] != ':';
    AUTO_FREE char *text = xasprintf("%s%s", written, whole ? " " : "");
    if (candidates->count == 1 || length > strlen(place.word))
        prompt_replace(place.word_start, text);
}

/* A name that cannot be typed as it is stands as its id. */
static const char *name_of(const struct resource *resource, const json_t *row)
{
    const struct screen *screen = screen_named(resource->name);
    const char *name = screen && screen->completes_title ? json_text(row, screen->title_field) : "";
    AUTO_FREE char *safe = text_safe(name);
    return *name && *name != '-' && text_equal(safe, name) ? name : json_text(row, resource->key);
}

static void on_names(void *context, json_t *page, const struct error *err)
{
    struct console *console = context;
    struct completion *completion = &console->completion;
    completion->call = NULL;
    AUTO_PLACE struct place_in_line place = find_place();
    AUTO_FREE char *word = fold(place.word);
    AUTO_STRLIST struct strlist elsewhere = {0};
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (json_object_get(page, "rows"), i, row) {
        const char *name = name_of(completion->wants_name, row);
        AUTO_FREE char *folded = fold(name);
        struct strlist *list =
            text_starts_with(folded, word) ? &completion->candidates : &elsewhere;
        if (!strlist_has(list, name))
            strlist_add(list, name);
    }
    /* Those that only have the word in their owner or serial serve when no name starts with it. */
    const bool by_start = completion->candidates.count > 0;
    for (i = 0; !by_start && i < elsewhere.count; i++)
        strlist_add(&completion->candidates, elsewhere.items[i]);
    if (err)
        notices_add_error(&console->notices, NOTICE_BRIEF, "", err);
    else if (!*json_text(page, "next") && (by_start || elsewhere.count == 1))
        insert_common(&completion->candidates, true);
    if (*json_text(page, "next"))
        strlist_add(&completion->candidates, "… and maybe more; type more of the name");
}

void completion_apply(struct console *console)
{
    struct completion *completion = &console->completion;
    completion_update(console);
    if (!completion->wants_name) {
        insert_common(&completion->candidates, false);
        completion_update(console);
        return;
    }
    AUTO_PLACE struct place_in_line place = find_place();
    AUTO_FREE char *filter = *place.word ? filter_quote(place.word) : NULL;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s?limit=%d", completion->wants_name->name, MOST_NAMES);
    api_add_parameter(&path, "q", filter);
    completion->call = api_send(
        console->api, &(struct api_request){buf_text(&path), .done = on_names, .context = console});
}

#include "tui/command/candidates.h"

#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/command/screen.h"
#include "tui/command/table.h"
#include "tui/settings.h"

#include <stdlib.h>
#include <string.h>

void candidates_add(struct candidates *candidates, const char *word, const char *candidate,
                    const char *note)
{
    if (!text_starts_with(candidate, word) || strlist_has(&candidates->words, candidate))
        return;
    strlist_add(&candidates->words, candidate);
    strlist_add(&candidates->notes, note);
}

void candidates_free(struct candidates *candidates)
{
    strlist_free(&candidates->words);
    strlist_free(&candidates->notes);
    arguments_free(&candidates->arguments);
}

/* The candidate is the first `kept` bytes of the word, and then the two texts. */
static void add_rest(struct candidates *candidates, const char *word, size_t kept, const char *rest,
                     const char *ending, const char *note)
{
    AUTO_FREE char *candidate = xasprintf("%.*s%s%s", (int)kept, word, rest, ending);
    candidates_add(candidates, word, candidate, note);
}

static void add_commands(struct candidates *candidates, const char *word,
                         const struct candidate_limit *limit)
{
    AUTO_FREE char *said = strlist_join(&candidates->arguments.words, " ");
    AUTO_FREE char *prefix = xasprintf("%s%s", said, *said ? " " : "");
    for (const struct command *const *each = commands_all(); *each; each++) {
        const struct command *command = *each;
        if (!text_starts_with(command->name, prefix) ||
            (limit && !limit->may_run(limit->context, command)))
            continue;
        const char *rest = command->name + strlen(prefix);
        AUTO_FREE char *next = xstrndup(rest, strcspn(rest, " "));
        candidates_add(candidates, word, next, text_equal(next, rest) ? command->summary : "");
    }
}

static void add_options(struct candidates *candidates, const struct option_spec *const *options,
                        const char *word)
{
    for (; options && *options; options++)
        add_rest(candidates, word, 0, "--", (*options)->name, (*options)->help);
}

static void add_terms(struct candidates *candidates, const struct resource *resource,
                      const char *word)
{
    const size_t sign = *word == '!';
    const size_t head = strcspn(word, ":");
    for (size_t i = 0; !word[head] && i < resource->field_count; i++)
        if (resource->fields[i].traits & FIELD_FILTERS)
            add_rest(candidates, word, sign, field_short_name(&resource->fields[i]), ":",
                     resource->fields[i].label);

    AUTO_FREE char *name = xstrndup(word + sign, head - sign);
    const struct field *field = word[head] ? resource_field(resource, name) : NULL;
    const char *comma = strrchr(word, ',');
    for (const char *const *choice = field ? field->choices : NULL; choice && *choice; choice++)
        add_rest(candidates, word, (comma ? (size_t)(comma - word) : head) + 1, *choice, "", "");
}

/* Completes from the value's placeholder in the help: FILE, or alternatives such as bash|zsh. */
static void add_by_placeholder(struct candidates *candidates, const char *called, const char *word,
                               size_t kept)
{
    AUTO_STRLIST struct strlist choices = {0};
    strlist_split(&choices, called, "|[].");
    for (size_t i = 0; choices.count > 1 && strchr(called, '|') && i < choices.count; i++)
        add_rest(candidates, word, kept, choices.items[i], "", "");
    candidates->wants_file = strlist_has(&choices, "FILE");
}

static void add_values(struct candidates *candidates, const struct command *command,
                       const struct option_spec *option, const char *word, size_t kept)
{
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        add_rest(candidates, word, kept, *choice, "", "");
    add_by_placeholder(candidates, option->value, word, kept);
    for (const struct screen *const *screen = screens; *screen; screen++) {
        if (kept == 0 && text_equal(option->value, (*screen)->placeholder))
            candidates->wants_name = (*screen)->resource;
        if (option == &option_screen)
            add_rest(candidates, word, kept, (*screen)->resource->name, "", (*screen)->title);
    }

    const struct resource *sorted = command && option == &option_sort ? command->resource : NULL;
    for (size_t i = 0; sorted && i < sorted->field_count; i++)
        if (sorted->fields[i].traits & FIELD_SORTS)
            add_rest(candidates, word, kept + (word[kept] == '-'),
                     field_short_name(&sorted->fields[i]), "", sorted->fields[i].label);
}

static void add_operands(struct candidates *candidates, const struct command *command, size_t given,
                         const char *word)
{
    if (command->operands == TAKES_FILTER && command->resource) {
        add_terms(candidates, command->resource, word);
        return;
    }
    AUTO_STRLIST struct strlist usage = {0};
    strlist_split(&usage, command->usage, " ");
    size_t at = 0;
    while (at < given && at < usage.count && !strstr(usage.items[at], "..."))
        at++;
    if (command->operands == TAKES_NOTHING || (command->operands == TAKES_ONE && given) ||
        at == usage.count) {
        add_options(candidates, command->options, word);
        return;
    }
    add_by_placeholder(candidates, usage.items[at], word, 0);
    if (at == 0 && !candidates->wants_file)
        candidates->wants_name = command->resource;
}

struct candidates candidates_find(const struct strlist *before, const char *word,
                                  const struct candidate_limit *limit)
{
    struct option_set known = {0};
    option_set_add(&known, common_options);
    commands_add_options(&known);

    /* Parsing fails if the last option still lacks its value, but the words before it are parsed.
     */
    struct candidates candidates = {0};
    AUTO_ERROR struct error unfinished = {0};
    const bool parsed =
        arguments_parse(&candidates.arguments, &known, before->items, before->count, &unfinished);
    const char *equals = parsed ? strchr(word, '=') : NULL;
    const struct option_spec *option =
        option_set_find(&known, parsed ? (equals ? word : "") : before->items[before->count - 1]);
    free(known.items);

    size_t length = 0;
    const struct command *command = candidates.command =
        command_find(&candidates.arguments.words, &length);
    if (option && option->value) {
        add_values(&candidates, command, option, word, equals ? (size_t)(equals - word) + 1 : 0);
    } else if (*word == '-') {
        add_options(&candidates, command ? command->options : NULL, word);
        add_options(&candidates, limit ? NULL : common_options, word);
    } else if (command) {
        add_operands(&candidates, command, candidates.arguments.words.count - length, word);
    } else {
        add_commands(&candidates, word, limit);
    }
    return candidates;
}

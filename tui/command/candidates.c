#include "tui/command/candidates.h"

#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/command/screen.h"
#include "tui/command/table.h"
#include "tui/settings.h"

#include <stdlib.h>
#include <string.h>

void offers_add(struct offers *offers, const char *word, const char *candidate, const char *note)
{
    if (!text_starts_with(candidate, word) || strlist_has(&offers->words, candidate))
        return;
    strlist_add(&offers->words, candidate);
    strlist_add(&offers->notes, note);
}

void offers_free(struct offers *offers)
{
    strlist_free(&offers->words);
    strlist_free(&offers->notes);
    arguments_free(&offers->arguments);
}

/* The candidate is the first `kept` bytes of the word, and then the two texts. */
static void offer_rest(struct offers *offers, const char *word, size_t kept, const char *rest,
                       const char *ending, const char *note)
{
    AUTO_FREE char *candidate = xasprintf("%.*s%s%s", (int)kept, word, rest, ending);
    offers_add(offers, word, candidate, note);
}

static void offer_commands(struct offers *offers, const char *word, const struct offer_limit *limit)
{
    AUTO_FREE char *said = strlist_join(&offers->arguments.words, " ");
    AUTO_FREE char *prefix = xasprintf("%s%s", said, *said ? " " : "");
    for (const struct command *const *each = commands_all(); *each; each++) {
        const struct command *command = *each;
        if (!text_starts_with(command->name, prefix) ||
            (limit && !limit->may_run(limit->context, command)))
            continue;
        const char *rest = command->name + strlen(prefix);
        AUTO_FREE char *next = xstrndup(rest, strcspn(rest, " "));
        offers_add(offers, word, next, text_equal(next, rest) ? command->summary : "");
    }
}

static void offer_options(struct offers *offers, const struct option_spec *const *options,
                          const char *word)
{
    for (; options && *options; options++)
        offer_rest(offers, word, 0, "--", (*options)->name, (*options)->help);
}

static void offer_terms(struct offers *offers, const struct resource *resource, const char *word)
{
    const size_t sign = *word == '!';
    const size_t head = strcspn(word, ":");
    for (size_t i = 0; !word[head] && i < resource->field_count; i++)
        if (resource->fields[i].traits & FIELD_FILTERS)
            offer_rest(offers, word, sign, field_short_name(&resource->fields[i]), ":",
                       resource->fields[i].label);

    AUTO_FREE char *name = xstrndup(word + sign, head - sign);
    const struct field *field = word[head] ? resource_field(resource, name) : NULL;
    const char *comma = strrchr(word, ',');
    for (const char *const *choice = field ? field->choices : NULL; choice && *choice; choice++)
        offer_rest(offers, word, (comma ? (size_t)(comma - word) : head) + 1, *choice, "", "");
}

/* By what help calls the value: FILE, or alternatives such as bash|zsh. */
static void offer_as_called(struct offers *offers, const char *called, const char *word,
                            size_t kept)
{
    AUTO_STRLIST struct strlist choices = {0};
    strlist_split(&choices, called, "|[].");
    for (size_t i = 0; choices.count > 1 && strchr(called, '|') && i < choices.count; i++)
        offer_rest(offers, word, kept, choices.items[i], "", "");
    offers->wants_file = strlist_has(&choices, "FILE");
}

static void offer_values(struct offers *offers, const struct command *command,
                         const struct option_spec *option, const char *word, size_t kept)
{
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        offer_rest(offers, word, kept, *choice, "", "");
    offer_as_called(offers, option->value, word, kept);
    for (const struct screen *const *screen = screens; *screen; screen++) {
        if (kept == 0 && text_equal(option->value, (*screen)->placeholder))
            offers->wants_name = (*screen)->resource;
        if (option == &option_screen)
            offer_rest(offers, word, kept, (*screen)->resource->name, "", (*screen)->title);
    }

    const struct resource *sorted = command && option == &option_sort ? command->resource : NULL;
    for (size_t i = 0; sorted && i < sorted->field_count; i++)
        if (sorted->fields[i].traits & FIELD_SORTS)
            offer_rest(offers, word, kept + (word[kept] == '-'),
                       field_short_name(&sorted->fields[i]), "", sorted->fields[i].label);
}

static void offer_operands(struct offers *offers, const struct command *command, size_t given,
                           const char *word)
{
    if (command->operands == TAKES_FILTER && command->resource) {
        offer_terms(offers, command->resource, word);
        return;
    }
    AUTO_STRLIST struct strlist usage = {0};
    strlist_split(&usage, command->usage, " ");
    size_t at = 0;
    while (at < given && at < usage.count && !strstr(usage.items[at], "..."))
        at++;
    if (command->operands == TAKES_NOTHING || (command->operands == TAKES_ONE && given) ||
        at == usage.count) {
        offer_options(offers, command->options, word);
        return;
    }
    offer_as_called(offers, usage.items[at], word, 0);
    if (at == 0 && !offers->wants_file)
        offers->wants_name = command->resource;
}

struct offers offers_find(const struct strlist *before, const char *word,
                          const struct offer_limit *limit)
{
    struct option_set known = {0};
    option_set_add(&known, common_options);
    commands_add_options(&known);

    /* A line that ends in an option without its value fails, with all before that parsed. */
    struct offers offers = {0};
    AUTO_ERROR struct error unfinished = {0};
    const bool parsed =
        arguments_parse(&offers.arguments, &known, before->items, before->count, &unfinished);
    const char *equals = parsed ? strchr(word, '=') : NULL;
    const struct option_spec *option =
        option_set_find(&known, parsed ? (equals ? word : "") : before->items[before->count - 1]);
    free(known.items);

    size_t length = 0;
    const struct command *command = offers.command = command_find(&offers.arguments.words, &length);
    if (option && option->value) {
        offer_values(&offers, command, option, word, equals ? (size_t)(equals - word) + 1 : 0);
    } else if (*word == '-') {
        offer_options(&offers, command ? command->options : NULL, word);
        offer_options(&offers, limit ? NULL : common_options, word);
    } else if (command) {
        offer_operands(&offers, command, offers.arguments.words.count - length, word);
    } else {
        offer_commands(&offers, word, limit);
    }
    return offers;
}

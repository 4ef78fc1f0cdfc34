#include "tui/command/table.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const struct command *const *commands_all(void)
{
    static const struct command **all;
    if (all)
        return all;
    size_t count = 0;
    for (const struct command *const *const *table = command_tables; *table; table++) {
        for (const struct command *const *command = *table; *command; command++) {
            all = xreallocarray(all, count + 2, sizeof(const struct command *));
            all[count++] = *command;
            all[count] = NULL;
        }
    }
    return all;
}

const struct command *command_named(const char *name)
{
    for (const struct command *const *each = commands_all(); *each; each++)
        if (text_equal((*each)->name, name))
            return *each;
    return NULL;
}

void commands_add_options(struct option_set *set)
{
    for (const struct command *const *each = commands_all(); *each; each++)
        option_set_add(set, (*each)->options);
}

const struct command *command_find(const struct strlist *words, size_t *length)
{
    AUTO_BUF struct buf name = {0};
    for (*length = 1; *length <= LESSER(words->count, 2); ++*length) {
        buf_join(&name, " ", words->items[*length - 1]);
        const struct command *command = command_named(buf_text(&name));
        if (command)
            return command;
    }
    return NULL;
}

/* For a verb without its noun, or a noun cut short: "revoke X", "device list". */
static void suggest(const struct strlist *words, struct error *err)
{
    AUTO_BUF struct buf near = {0};
    for (const struct command *const *each = commands_all(); *each; each++) {
        const struct command *command = *each;
        const char *space = strchr(command->name, ' ');
        const char *verb = space ? space + 1 : "";
        if (*words->items[0] && (text_equal(verb, words->items[0]) ||
                                 (text_starts_with(command->name, words->items[0]) &&
                                  text_equal(verb, words->items[1]))))
            buf_join(&near, ", or ", command->name);
    }
    if (near.length)
        error_set_next(err, "Did you mean %s?", buf_text(&near));
}

static void refuse_unknown(const struct strlist *words, struct error *err)
{
    AUTO_FREE char *noun = xasprintf("%s ", words->items[0]);
    AUTO_BUF struct buf verbs = {0};
    for (const struct command *const *each = commands_all(); *each; each++)
        if (text_starts_with((*each)->name, noun))
            buf_join(&verbs, ", ", (*each)->name + strlen(noun));
    if (verbs.length == 0) {
        error_set(err, ERROR_USAGE, "unknown command \"%s\"", words->items[0]);
        suggest(words, err);
        return;
    }
    if (words->count > 1)
        error_set(err, ERROR_USAGE, "unknown command \"%s%s\"", noun, words->items[1]);
    else
        error_set(err, ERROR_USAGE, "%sneeds a verb", noun);
    error_set_next(err, "After %scomes one of: %s.", noun, buf_text(&verbs));
}

const struct command *command_take(struct strlist *words, struct error *err)
{
    size_t length = 0;
    const struct command *command = command_find(words, &length);
    if (!command) {
        refuse_unknown(words, err);
        return NULL;
    }
    AUTO_STRLIST struct strlist all = *words;
    *words = (struct strlist){0};
    for (size_t i = length; i < all.count; i++)
        strlist_add(words, all.items[i]);
    return command;
}

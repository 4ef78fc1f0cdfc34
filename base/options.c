#include "base/options.h"

#include "base/crypto/passphrase.h"
#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct option_spec option_help = {.name = "help", .letter = 'h', .help = "show help"};
const struct option_spec option_version = {.name = "version", .help = "show the version"};

bool options_include(const struct option_spec *const *list, const struct option_spec *option)
{
    for (; list && *list; list++)
        if (*list == option)
            return true;
    return false;
}

void option_set_add(struct option_set *set, const struct option_spec *const *list)
{
    for (; list && *list; list++) {
        if (options_include(set->items, *list))
            continue;
        set->items = xreallocarray(set->items, set->count + 2, sizeof(struct option_spec *));
        set->items[set->count++] = *list;
        set->items[set->count] = NULL;
    }
}

const struct option_spec *option_set_find(const struct option_set *set, const char *word)
{
    if (word[0] != '-' || word[1] == '\0')
        return NULL;
    AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));
    for (size_t i = 0; i < set->count; i++) {
        const struct option_spec *option = set->items[i];
        if (word[1] == '-' ? text_equal(name, option->name) : word[1] == option->letter)
            return option;
    }
    return NULL;
}

void options_describe(struct buf *help, const struct option_spec *const *list)
{
    for (; list && *list; list++) {
        const struct option_spec *option = *list;
        AUTO_BUF struct buf usage = {0};
        if (option->letter)
            buf_printf(&usage, "-%c, ", option->letter);
        buf_printf(&usage, "--%s %s", option->name, option->value ? option->value : "");
        buf_printf(help, "  %-24s %s\n", buf_text(&usage), option->help);
    }
}

void arguments_set(struct arguments *arguments, const struct option_spec *option, const char *value)
{
    arguments->given =
        xreallocarray(arguments->given, arguments->given_count + 1, sizeof *arguments->given);
    arguments->given[arguments->given_count++] = (struct given_option){option, xstrdup(value)};
}

/* The value in "--name=value" or "-ovalue", or NULL. */
static const char *attached_value(const char *word)
{
    if (word[1] != '-')
        return word[2] ? word + 2 + (word[2] == '=') : NULL;
    const char *equals = strchr(word, '=');
    return equals ? equals + 1 : NULL;
}

bool arguments_parse(struct arguments *arguments, const struct option_set *known,
                     char *const *words, size_t count, struct error *err)
{
    bool options_ended = false;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            strlist_add(&arguments->words, word);
            arguments->literal_count += options_ended;
            continue;
        }
        if (text_equal(word, "--")) {
            options_ended = true;
            continue;
        }
        const struct option_spec *option = option_set_find(known, word);
        if (!option)
            return fail(err, ERROR_USAGE, "unknown option %.*s", (int)strcspn(word, "="), word);
        const char *value = attached_value(word);
        if (!option->value && value)
            return fail(err, ERROR_USAGE, "--%s takes no value", option->name);
        if (option->value && !value && i + 1 == count)
            return fail(err, ERROR_USAGE, "--%s needs a value: --%s %s", option->name, option->name,
                        option->value);
        if (!value)
            value = option->value ? words[++i] : "";
        arguments_set(arguments, option, value);
    }
    return true;
}

bool arguments_allow(const struct arguments *arguments, const struct option_spec *const *common,
                     const struct option_spec *const *own, const char *command, struct error *err)
{
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct option_spec *option = arguments->given[i].option;
        if (!options_include(common, option) && !options_include(own, option))
            return fail(err, ERROR_USAGE, "--%s does not go with %s", option->name, command);
    }
    return true;
}

/* The message quotes neither value, because one may be a token. */
bool arguments_check_repeats(const struct arguments *arguments,
                             const struct option_spec *const *repeatable, struct error *err)
{
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct option_spec *option = arguments->given[i].option;
        if (!option->value || options_include(repeatable, option))
            continue;
        for (size_t later = i + 1; later < arguments->given_count; later++) {
            if (arguments->given[later].option == option) {
                error_set(err, ERROR_USAGE, "--%s was given more than once", option->name);
                return advise(err, "It takes one value. Keep the one that you mean.");
            }
        }
    }
    return true;
}

bool arguments_exclude(const struct arguments *arguments, const struct option_spec *one,
                       const struct option_spec *other, struct error *err)
{
    return !arguments_value(arguments, one) || !arguments_value(arguments, other) ||
           fail(err, ERROR_USAGE, "give only one of --%s and --%s", one->name, other->name);
}

const char *arguments_value(const struct arguments *arguments, const struct option_spec *option)
{
    for (size_t i = arguments->given_count; i > 0; i--)
        if (arguments->given[i - 1].option == option)
            return arguments->given[i - 1].value;
    return NULL;
}

const char *arguments_require(const struct arguments *arguments, const struct option_spec *option,
                              struct error *err)
{
    const char *value = arguments_value(arguments, option);
    if (value && *value)
        return value;
    error_set(err, ERROR_USAGE, "--%s is missing", option->name);
    error_set_next(err, "Add --%s %s: %s.", option->name, option->value, option->help);
    return NULL;
}

char *arguments_secret(const struct arguments *arguments, const struct option_spec *option,
                       struct error *err)
{
    const char *given = arguments_value(arguments, option);
    if (!given && !arguments_require(arguments, option, err))
        return NULL;
    AUTO_WIPE char *text = !text_equal(given, "-") ? xstrdup(given)
                           : isatty(STDIN_FILENO)  ? passphrase_get(NULL, option->name, err)
                                                   : file_read("-", err);
    if (!text)
        return NULL;
    const char *start = text + strspn(text, " \t\r\n");
    if (*start)
        return xstrndup(start, strcspn(start, " \t\r\n"));
    error_set(err, ERROR_USAGE, "the %s is empty", option->name);
    return NULL;
}

void arguments_values(const struct arguments *arguments, const struct option_spec *option,
                      struct strlist *values)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option == option)
            strlist_split(values, arguments->given[i].value, ",");
}

bool arguments_number(const struct arguments *arguments, const struct option_spec *option,
                      int64_t least, int64_t most, int64_t *number, struct error *err)
{
    const char *text = arguments_value(arguments, option);
    if (!text || (text_to_number(text, number) && *number >= least && *number <= most))
        return true;
    error_set(err, ERROR_USAGE, "--%s cannot be \"%s\"", option->name, text);
    if (most == INT64_MAX)
        return advise(err, "Give a whole number, %" PRId64 " or more.", least);
    return advise(err, "Give a whole number from %" PRId64 " to %" PRId64 ".", least, most);
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        free(arguments->given[i].value);
    free(arguments->given);
    strlist_free(&arguments->words);
    *arguments = (struct arguments){0};
}

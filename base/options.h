/* Command lines. Options may stand anywhere, as `--name value` or `--name=value`; `--` ends them.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strlist.h"

#include <stdint.h>

#define AUTO_ARGUMENTS AUTO(arguments_free)

/* A list of options, ended by NULL. */
#define OPTIONS(...) ((const struct option_spec *const[]){__VA_ARGS__, NULL})

struct option_spec {
    const char *name;
    char letter;
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    const char *const *choices; /* optional, ended by NULL: offered by completion */
};

extern const struct option_spec option_help, option_version;

struct given_option {
    const struct option_spec *option;
    char *value;
};

struct arguments {
    struct strlist words; /* all that is not an option */
    size_t literal_count; /* how many of the last words came after `--` */
    struct given_option *given;
    size_t given_count;
};

/* The options that a parse knows. Zero-initialised means none; free `items`. */
struct option_set {
    const struct option_spec **items;
    size_t count;
};

/* Adds those of the list, which may be NULL, that the set lacks. */
void option_set_add(struct option_set *set, const struct option_spec *const *list);

/* The option that a word such as "--name=x" or "-o" spells, or NULL. */
const struct option_spec *option_set_find(const struct option_set *set, const char *word);

bool options_include(const struct option_spec *const *list, const struct option_spec *option);

/* Adds a line of help for each option of the list. */
void options_describe(struct buf *help, const struct option_spec *const *list);

/* Call arguments_free whatever the result. */
bool arguments_parse(struct arguments *arguments, const struct option_set *known,
                     char *const *words, size_t count, struct error *err);

/* Fails if an option was given that is in neither list. */
bool arguments_allow(const struct arguments *arguments, const struct option_spec *const *common,
                     const struct option_spec *const *own, const char *command, struct error *err);

/* Fails if an option that takes a value was given twice, unless it is in `repeatable`, which may be
 * NULL. A switch may be repeated, since no value is lost. */
bool arguments_check_repeats(const struct arguments *arguments,
                             const struct option_spec *const *repeatable, struct error *err);

/* Fails if both options were given. */
bool arguments_exclude(const struct arguments *arguments, const struct option_spec *one,
                       const struct option_spec *other, struct error *err);

void arguments_set(struct arguments *arguments, const struct option_spec *option,
                   const char *value);

/* NULL if the option was not given; "" for a switch that was. */
const char *arguments_value(const struct arguments *arguments, const struct option_spec *option);

/* The same, but absence is a usage error. */
const char *arguments_require(const struct arguments *arguments, const struct option_spec *option,
                              struct error *err);

/* The same for a code or token, trimmed, where "-" reads it from standard input, unseen on a
 * terminal, and so keeps it out of the process list and the shell's history. Hold the result in an
 * AUTO_WIPE variable. */
char *arguments_secret(const struct arguments *arguments, const struct option_spec *option,
                       struct error *err);

/* Adds every value of an option that repeats, split at commas. */
void arguments_values(const struct arguments *arguments, const struct option_spec *option,
                      struct strlist *values);

/* Leaves *number alone if the option was not given. */
bool arguments_number(const struct arguments *arguments, const struct option_spec *option,
                      int64_t least, int64_t most, int64_t *number, struct error *err);

void arguments_free(struct arguments *arguments);

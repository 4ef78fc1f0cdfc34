/* Completion: the candidates for the next word of a command line, from the command and option
 * tables. */
#pragma once

#include "tui/command/command.h"

#define AUTO_CANDIDATES AUTO(candidates_free)

struct candidates {
    struct strlist words; /* each starts with what has been typed */
    struct strlist notes; /* one for each word; may be "" */
    bool wants_file;
    const struct command *command;     /* once the line names one */
    const struct resource *wants_name; /* of a row, which only the portal knows */
    struct arguments arguments;        /* as far as the line goes */
};

/* For the console's prompt, which takes only some commands and none of the common options. */
struct candidate_limit {
    bool (*may_run)(const void *context, const struct command *command);
    const void *context;
};

/* `before` is the words after the program's name, and `word` the one being typed. `limit` is NULL
 * for a shell. */
struct candidates candidates_find(const struct strlist *before, const char *word,
                                  const struct candidate_limit *limit);

/* Adds the candidate, once, if it starts with the word. */
void candidates_add(struct candidates *candidates, const char *word, const char *candidate,
                    const char *note);

void candidates_free(struct candidates *candidates);

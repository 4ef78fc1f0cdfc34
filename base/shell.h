/* Words as a POSIX shell writes them, without any of its expansions. */
#pragma once

#include "base/strlist.h"

/* Quotes the word if it needs it. The caller frees the result. */
char *shell_quote(const char *word);

struct shell_line {
    struct strlist words;
    size_t last_start; /* where the last word begins in the line */
    bool in_word;      /* the line ends inside the last word */
    bool in_quote;     /* and that word has an open quote */
};

/* The caller frees `words`. */
struct shell_line shell_split(const char *line);

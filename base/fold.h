/* Text as searches compare it: without case, accents or differences of Unicode form. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

/* The portal stores folded text, so a change to the folding needs a migration that folds again. */
void fold_add(struct buf *buf, const char *text);

/* The caller frees the result. */
char *fold(const char *text);

/* Words are runs of ASCII letters and digits and of anything outside ASCII. */
bool fold_has_words(const char *folded);

/* True if the words of `sought` stand together in `folded`; the last may be only the start of a
 * word. This is what a phrase query on SQLite's "ascii" tokenizer matches. */
bool fold_words_match(const char *folded, const char *sought);

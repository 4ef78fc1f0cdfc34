/* Filter values as full-text queries, for the files of this folder only. */
#pragma once

#include "base/buf.h"
#include "portal/db/store.h"

/* How far a query narrows the rows. */
enum phrase_reach {
    PHRASE_NONE,  /* there is no query, and each row must be tried */
    PHRASE_ROUGH, /* it finds more than the matches */
    PHRASE_EXACT,
};

/* Adds the text as one quoted phrase. */
void phrase_quote(struct buf *query, const char *text);

/* Adds a query for the events that have those folded words together, the last perhaps only as the
 * start of a word. Unless `must_be_exact`, it leaves to the rows what the index would be slower at.
 */
bool phrase_of_word_start(struct store *store, const char *value, bool must_be_exact,
                          struct buf *query, enum phrase_reach *reach, struct error *err);

/* Adds a query for the rows of that table which have the folded text anywhere. */
bool phrase_of_part(struct store *store, const char *table, const char *value, struct buf *query,
                    enum phrase_reach *reach, struct error *err);

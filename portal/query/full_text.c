/* FTS5 answers "ab"* by first merging the lists of every word that starts so, which takes as long
 * as there are events with one. A whole word is read only as far as is needed. So a start that few
 * words have is spelled out as those words, and one that many events have is tried row by row. */
#include "portal/query/full_text.h"

#include "base/fold.h"
#include "base/text.h"
#include "portal/db/sql.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_WORDS = 8,
    FEW_TRIGRAMS = 48,
    FEW_EVENTS = 1000,
    SAMPLE_EVENTS = 400,
    COMMON_IN_SAMPLE = 8,
};

void phrase_quote(struct buf *query, const char *text)
{
    buf_add_char(query, '"');
    for (; *text; text++) {
        if (*text == '"')
            buf_add_char(query, '"');
        buf_add_char(query, *text);
    }
    buf_add_char(query, '"');
}

static bool is_in_word(char c)
{
    return (unsigned char)c >= 0x80 || isalnum((unsigned char)c);
}

/* Adds the indexed words that have that start, but no more than one beyond `most`. */
static bool words_starting(struct store *store, const char *table, const char *start, size_t most,
                           struct strlist *words, struct error *err)
{
    AUTO_FREE char *sql = xasprintf("SELECT term FROM %s_words WHERE term >= ? LIMIT 1", table);
    AUTO_FREE char *from = xstrdup(start);
    while (words->count <= most) {
        AUTO_STRLIST struct strlist next = {0};
        if (!sql_get_texts(store, sql, VALUES(TEXT(from)), &next, err))
            return false;
        if (next.count == 0 || !text_starts_with(next.items[0], start))
            break;
        strlist_add(words, next.items[0]);
        free(from);
        from = xasprintf("%s\001", next.items[0]);
    }
    return true;
}

static bool is_common(struct store *store, const char *start, bool *common, struct error *err)
{
    int64_t found = 0;
    const bool counted = sql_get_number(
        store,
        "SELECT count(*) FROM (SELECT 1 FROM events WHERE seq > (SELECT max(seq) FROM events) - ?"
        " AND words_match(event_words(body), ?) LIMIT ?)",
        VALUES(NUMBER(SAMPLE_EVENTS), TEXT(start), NUMBER(COMMON_IN_SAMPLE)), &found, err);
    *common = found == COMMON_IN_SAMPLE;
    return counted;
}

static bool is_rare(struct store *store, const char *words, bool *rare, struct error *err)
{
    AUTO_BUF struct buf query = {0};
    phrase_quote(&query, words);
    int64_t found = 0;
    const bool counted =
        sql_get_number(store, "SELECT count(*) FROM (SELECT 1 FROM events_index(?) LIMIT ?)",
                       VALUES(TEXT(buf_text(&query)), NUMBER(FEW_EVENTS)), &found, err);
    *rare = found < FEW_EVENTS;
    return counted;
}

static void add_alternatives(struct buf *query, const char *head, const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++) {
        AUTO_FREE char *phrase = xasprintf("%s%s", head, words->items[i]);
        buf_add(query, i ? " OR " : "");
        phrase_quote(query, phrase);
    }
}

bool phrase_of_word_start(struct store *store, const char *value, bool must_be_exact,
                          struct buf *query, enum phrase_reach *reach, struct error *err)
{
    size_t end = strlen(value);
    while (end > 0 && !is_in_word(value[end - 1]))
        end--;
    size_t begin = end;
    while (begin > 0 && is_in_word(value[begin - 1]))
        begin--;
    AUTO_FREE char *head = xstrndup(value, begin);
    AUTO_FREE char *start = xstrndup(value + begin, end - begin);
    /* To find the word after "com" is to read past every event with an email address. */
    bool rare = false;
    if (fold_has_words(head) && !must_be_exact && !is_rare(store, head, &rare, err))
        return false;
    if (rare) {
        *reach = PHRASE_ROUGH;
        phrase_quote(query, head);
        return true;
    }
    AUTO_STRLIST struct strlist words = {0};
    bool common = false;
    if (!words_starting(store, "events", start, FEW_WORDS, &words, err) ||
        (words.count > FEW_WORDS && !must_be_exact && !is_common(store, start, &common, err)))
        return false;

    *reach = !common ? PHRASE_EXACT : fold_has_words(head) ? PHRASE_ROUGH : PHRASE_NONE;
    if (*reach == PHRASE_ROUGH) {
        phrase_quote(query, head);
    } else if (words.count > 0 && words.count <= FEW_WORDS) {
        add_alternatives(query, head, &words);
    } else if (*reach == PHRASE_EXACT) {
        phrase_quote(query, value);
        buf_add(query, words.count ? "*" : "");
    }
    return true;
}

/* Trigrams that lie end to end, and the last. Asking for every one in its place takes twice as
 * long, and each row that is found is tried anyway. */
static void add_trigrams(struct buf *query, const char *value, int characters)
{
    for (int at = 0; at + 3 <= characters; at++, text_next(&value)) {
        if (at % 3 != 0 && at + 3 != characters)
            continue;
        const char *end = value;
        for (int i = 0; i < 3; i++)
            text_next(&end);
        AUTO_FREE char *trigram = xstrndup(value, (size_t)(end - value));
        buf_add(query, at ? " AND " : "");
        phrase_quote(query, trigram);
    }
}

/* Two characters are always the start of a trigram, since a line break ends each value. */
bool phrase_of_part(struct store *store, const char *table, const char *value, struct buf *query,
                    enum phrase_reach *reach, struct error *err)
{
    int characters = 0;
    for (const char *rest = value; *rest; characters++)
        text_next(&rest);
    AUTO_STRLIST struct strlist trigrams = {0};
    if (characters == 2 && !words_starting(store, table, value, FEW_TRIGRAMS, &trigrams, err))
        return false;
    *reach = characters < 2 || trigrams.count > FEW_TRIGRAMS ? PHRASE_NONE : PHRASE_ROUGH;
    if (trigrams.count)
        add_alternatives(query, "", &trigrams);
    else if (characters >= 3)
        add_trigrams(query, value, characters);
    else
        phrase_quote(query, value); /* which finds nothing */
    return true;
}

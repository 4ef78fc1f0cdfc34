#include "portal/query/where.h"

#include "base/buf.h"
#include "base/fold.h"
#include "base/text.h"
#include "portal/db/sql.h"
#include "portal/db/store.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* How precisely a full-text query selects the rows. */
enum precision {
    QUERY_NONE,  /* there is no query, and each row must be tried */
    QUERY_ROUGH, /* it finds more than the matches */
    QUERY_EXACT,
};

enum {
    FEW_WORDS = 8,
    FEW_TRIGRAMS = 48,
    FEW_EVENTS = 1000,
    SAMPLE_EVENTS = 400,
    COMMON_IN_SAMPLE = 8,
};

/* Adds the text as one quoted FTS5 string. */
static void add_quoted(struct buf *query, const char *text)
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
    add_quoted(&query, words);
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
        AUTO_FREE char *text = xasprintf("%s%s", head, words->items[i]);
        buf_add(query, i ? " OR " : "");
        add_quoted(query, text);
    }
}

/* Adds a query for the events that have those folded words in a row, the last perhaps as a prefix.
 *
 * FTS5 answers "ab"* by merging the lists of all words with that prefix, which takes time in
 * proportion to their events, whereas it reads a whole word's list only as far as needed. So a
 * prefix of few words is expanded to those words. Unless `must_be_exact`, a prefix that many events
 * have is left out of the query, and tested row by row. */
static bool add_prefix_query(struct store *store, const char *value, bool must_be_exact,
                             struct buf *query, enum precision *precision, struct error *err)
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
        *precision = QUERY_ROUGH;
        add_quoted(query, head);
        return true;
    }
    AUTO_STRLIST struct strlist words = {0};
    bool common = false;
    if (!words_starting(store, "events", start, FEW_WORDS, &words, err) ||
        (words.count > FEW_WORDS && !must_be_exact && !is_common(store, start, &common, err)))
        return false;

    *precision = !common ? QUERY_EXACT : fold_has_words(head) ? QUERY_ROUGH : QUERY_NONE;
    if (*precision == QUERY_ROUGH) {
        add_quoted(query, head);
    } else if (words.count > 0 && words.count <= FEW_WORDS) {
        add_alternatives(query, head, &words);
    } else if (*precision == QUERY_EXACT) {
        add_quoted(query, value);
        buf_add(query, words.count ? "*" : "");
    }
    return true;
}

/* Adds only the trigrams that do not overlap, and the last one. Asking for all of them in order
 * takes twice as long, and each row that is found is tested anyway. */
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
        add_quoted(query, trigram);
    }
}

/* Adds a query for the table's rows that contain the folded text. Two characters are always the
 * start of a trigram, since a line break ends each value. */
static bool add_substring_query(struct store *store, const char *table, const char *value,
                                struct buf *query, enum precision *precision, struct error *err)
{
    int characters = 0;
    for (const char *rest = value; *rest; characters++)
        text_next(&rest);
    AUTO_STRLIST struct strlist trigrams = {0};
    if (characters == 2 && !words_starting(store, table, value, FEW_TRIGRAMS, &trigrams, err))
        return false;
    *precision = characters < 2 || trigrams.count > FEW_TRIGRAMS ? QUERY_NONE : QUERY_ROUGH;
    if (trigrams.count)
        add_alternatives(query, "", &trigrams);
    else if (characters >= 3)
        add_trigrams(query, value, characters);
    else
        add_quoted(query, value); /* which finds nothing */
    return true;
}

/* With fewer candidates than this, fetching and sorting them all is quickest. With more, matches
 * are dense enough that walking the sort order fills a page sooner. */
enum {
    FEW_CANDIDATES = 3000,
    FAR_ROWS = 5000,
};

void where_bind(struct where *where, struct sql_value value)
{
    if (value.text) {
        strlist_add(&where->texts, value.text);
        value.text = where->texts.items[where->texts.count - 1];
    }
    where->values = xreallocarray(where->values, where->value_count + 1, sizeof value);
    where->values[where->value_count++] = value;
}

void where_free(struct where *where)
{
    buf_free(&where->sql);
    strlist_free(&where->texts);
    free(where->values);
    *where = (struct where){0};
}

static bool is_searched(const struct term *term)
{
    return !term->field || (term->field->traits & FIELD_SEARCHED);
}

/* What the index can do for a term. */
struct lookup {
    struct buf query;
    enum precision precision;
};

static bool look_up_value(struct store *store, const struct selection *selection,
                          const struct term *term, const char *value, struct buf *query,
                          enum precision *precision, struct error *err)
{
    if (selection->resource->word_match == MATCH_ANYWHERE)
        return add_substring_query(store, selection->resource->name, value, query, precision, err);
    *precision = fold_has_words(value) ? QUERY_ROUGH : QUERY_NONE;
    if (*precision && !term->exact)
        return add_prefix_query(store, value, selection->read_whole, query, precision, err);
    add_quoted(query, value);
    return true;
}

static bool look_up(struct store *store, const struct selection *selection, const struct term *term,
                    struct lookup *lookup, struct error *err)
{
    const struct resource *resource = selection->resource;
    const bool by_start = resource->word_match == MATCH_WORD_START;
    /* To leave out a word, the index would have to list every row that has it. */
    const bool usable = table_of(resource)->indexed && is_searched(term) &&
                        (!term->negated || (by_start && !term->field && selection->read_whole));
    lookup->precision = usable && term->values.count ? QUERY_EXACT : QUERY_NONE;
    for (size_t i = 0; i < term->values.count && lookup->precision; i++) {
        enum precision precision = QUERY_NONE;
        buf_add(&lookup->query, i ? " OR " : "(");
        if (!look_up_value(store, selection, term, term->values.items[i], &lookup->query,
                           &precision, err))
            return false;
        lookup->precision = LESSER(lookup->precision, precision);
    }
    buf_add(&lookup->query, ")");
    return true;
}

static bool add_source(struct where *where, struct store *store, const struct selection *selection,
                       const char *query, bool only_words, struct error *err)
{
    const struct table *table = table_of(selection->resource);
    const char *name = table->resource->name;
    int64_t candidates = 0;
    if (*query && table->resource->word_match == MATCH_ANYWHERE) {
        AUTO_FREE char *probe =
            xasprintf("SELECT count(*) FROM (SELECT 1 FROM %s_index(?) LIMIT ?)", name);
        if (!sql_get_number(store, probe, VALUES(TEXT(query), NUMBER(FEW_CANDIDATES)), &candidates,
                            err))
            return false;
    }
    if (!*query || candidates == FEW_CANDIDATES) {
        buf_printf(&where->sql, " FROM %s WHERE 1", name);
        where->rowid = table->rowid;
        where->has_common_words = *query && only_words;
        if (where->has_common_words && selection->prefilters) {
            buf_printf(&where->sql, " AND +%s IN (SELECT rowid FROM %s_index(?))", table->rowid,
                       name);
            where_bind(where, TEXT(query));
        }
        return true;
    }
    buf_printf(&where->sql, " FROM %s_index(?) AS found CROSS JOIN %s WHERE %s = found.rowid", name,
               name, table->rowid);
    where_bind(where, TEXT(query));
    where->rowid = "found.rowid";
    return true;
}

static void add_word_start_match(struct where *where, const struct table *table,
                                 const struct term *term, const char *value)
{
    if (term->field)
        buf_printf(&where->sql, "words_match(fold(%s), ?)", table_value(table, term->field));
    else /* the type is much quicker to read, and has the commonest words */
        buf_printf(&where->sql, "words_match(type, ?) OR words_match(event_words(%s), ?)",
                   table->document);
    where_bind(where, TEXT(value));
    if (!term->field)
        where_bind(where, TEXT(value));
}

static void add_value_match(struct where *where, const struct table *table, const struct term *term,
                            const char *value)
{
    const char *condition = term->field ? table_condition(table, term->field, value) : NULL;
    if (condition) {
        buf_add(&where->sql, condition);
        return;
    }
    if (term->exact || (term->field && term->field->kind == FIELD_CHOICE)) {
        buf_printf(&where->sql, term->exact ? "fold(%s) = ?" : "%s = ?",
                   table_value(table, term->field));
        where_bind(where, TEXT(value));
        return;
    }
    if (table->resource->word_match == MATCH_WORD_START) {
        add_word_start_match(where, table, term, value);
        return;
    }
    /* The stored search text rules out most rows before a field has to be folded. */
    if (is_searched(term)) {
        buf_add(&where->sql, term->field ? "contains(search, ?) AND " : "contains(search, ?)");
        where_bind(where, TEXT(value));
    }
    if (term->field) {
        buf_printf(&where->sql, "contains(fold(%s), ?)", table_value(table, term->field));
        where_bind(where, TEXT(value));
    }
}

static void add_range(struct where *where, const struct table *table, const struct term *term)
{
    const bool is_rowid = text_equal(term->field->name, table->rowid);
    const char *value = is_rowid ? where->rowid : table_value(table, term->field);
    const char *if_positive =
        term->low > 0 ? table_condition(table, term->field, IF_POSITIVE) : NULL;
    if (if_positive)
        buf_printf(&where->sql, "%s AND ", if_positive);
    buf_printf(&where->sql, "%s >= ? AND %s < ?", value, value);
    /* A time of 0 is no time, which is neither before nor after anything. */
    where_bind(where, NUMBER(term->field->kind == FIELD_TIME ? GREATER(term->low, 1) : term->low));
    where_bind(where, NUMBER(term->high));
}

static void add_term(struct where *where, const struct table *table, const struct term *term,
                     const struct lookup *lookup)
{
    const bool settled = !term->field && lookup->precision == QUERY_EXACT;
    if (settled && !term->negated)
        return; /* the source holds only its matches */
    buf_add(&where->sql, term->negated ? " AND NOT (" : " AND (");
    if (settled) {
        buf_printf(&where->sql, "+%s IN (SELECT rowid FROM %s_index(?))", table->rowid,
                   table->resource->name);
        where_bind(where, TEXT(buf_text(&lookup->query)));
    } else if (term->field &&
               (term->field->kind == FIELD_TIME || term->field->kind == FIELD_NUMBER)) {
        add_range(where, table, term);
    } else {
        for (size_t i = 0; i < term->values.count; i++) {
            buf_add(&where->sql, i ? " OR " : "");
            add_value_match(where, table, term, term->values.items[i]);
        }
    }
    buf_add(&where->sql, ")");
}

static void add_scope(struct where *where, const struct table *table, const char *teams)
{
    if (teams && !table->team)
        buf_add(&where->sql, " AND 0");
    if (teams && table->team) {
        buf_printf(&where->sql, " AND %s IN (SELECT fold(value) FROM json_each(?))", table->team);
        where_bind(where, TEXT(teams));
    }
}

bool where_build(struct where *where, struct store *store, const struct selection *selection,
                 struct error *err)
{
    const struct table *table = table_of(selection->resource);
    if (selection->shortlist) {
        buf_printf(&where->sql, " FROM %s WHERE rowid IN (SELECT value FROM json_each(?))",
                   table->resource->name);
        where_bind(where, TEXT(selection->shortlist));
        where->rowid = table->rowid;
        return true;
    }
    const size_t count = selection->filter ? selection->filter->count : 0;
    struct lookup *lookups = xcalloc(count + 1, sizeof *lookups);
    AUTO_BUF struct buf query = {0};
    bool fine = true;
    bool only_words = true;
    for (size_t i = 0; fine && i < count; i++) {
        fine = look_up(store, selection, &selection->filter->terms[i], &lookups[i], err);
        only_words &= lookups[i].precision && !selection->filter->terms[i].field;
        if (lookups[i].precision && !selection->filter->terms[i].negated)
            buf_join(&query, " AND ", buf_text(&lookups[i].query));
    }
    fine = fine && add_source(where, store, selection, buf_text(&query), only_words, err);
    add_scope(where, table, selection->teams);
    for (size_t i = 0; i < count; i++) {
        if (fine)
            add_term(where, table, &selection->filter->terms[i], &lookups[i]);
        buf_free(&lookups[i].query);
    }
    free(lookups);
    return fine;
}

bool where_shortlist(struct store *store, const struct selection *selection, char **shortlist,
                     struct error *err)
{
    *shortlist = NULL;
    if (!table_of(selection->resource)->shortlisted || !selection->filter ||
        selection->filter->count == 0)
        return true;
    AUTO_WHERE struct where where = {0};
    if (!where_build(&where, store, selection, err))
        return false;
    if (where.has_common_words)
        return true;
    AUTO_FREE char *sql = xasprintf(
        "SELECT count(*), json_group_array(n) FROM (SELECT n%s LIMIT ?)", buf_text(&where.sql));
    where_bind(&where, NUMBER(FEW_CANDIDATES));
    struct rows rows = sql_select(store, sql, (struct sql_values){where.values, where.value_count});
    if (sql_next(&rows) && sql_number(&rows, 0) < FEW_CANDIDATES)
        *shortlist = xstrdup(sql_text(&rows, 1));
    return sql_finish(&rows, err);
}

/* True if the period holds both the row where reading starts and one far beyond it. */
static bool is_deep_in_period(struct store *store, const struct table *table,
                              const struct term *term, int64_t start, bool descending, bool *deep,
                              struct error *err)
{
    const char *name = table->resource->name;
    const char *time = table_value(table, term->field);
    AUTO_FREE char *sql =
        xasprintf("SELECT count(*) FROM (SELECT min(?1, (SELECT max(rowid) FROM %s)) AS start), %s"
                  " WHERE %s.rowid IN (start, start + ?2) AND +%s >= ?3 AND +%s < ?4",
                  name, name, name, time, time);
    int64_t inside = 0;
    const bool read =
        sql_get_number(store, sql,
                       VALUES(NUMBER(start), NUMBER(descending ? -FAR_ROWS : FAR_ROWS),
                              NUMBER(term->low), NUMBER(term->high)),
                       &inside, err);
    *deep = inside == 2;
    return read;
}

/* A clock can be set back, so finding the span means reading the whole period from the index. That
 * is slow for a long period, so it is skipped if the page will be filled well inside the period. */
bool where_narrow_by_time(struct where *where, struct store *store,
                          const struct selection *selection, int64_t start, bool descending,
                          struct error *err)
{
    const struct table *table = table_of(selection->resource);
    for (size_t i = 0; selection->filter && i < selection->filter->count; i++) {
        const struct term *term = &selection->filter->terms[i];
        bool deep = false;
        if (term->negated || !term->field || term->field->kind != FIELD_TIME)
            continue;
        if (!is_deep_in_period(store, table, term, start, descending, &deep, err))
            return false;
        const char *time = table_value(table, term->field);
        AUTO_FREE char *sql =
            xasprintf("SELECT min(rowid), max(rowid) FROM %s WHERE %s >= ? AND %s < ?",
                      table->resource->name, time, time);
        struct rows span =
            deep ? sql_select(store, "SELECT 1, ?", VALUES(NUMBER(INT64_MAX)))
                 : sql_select(store, sql, VALUES(NUMBER(term->low), NUMBER(term->high)));
        if (sql_next(&span)) {
            buf_printf(&where->sql, " AND %s BETWEEN ? AND ?", where->rowid);
            where_bind(where, NUMBER(sql_number(&span, 0)));
            where_bind(where, NUMBER(sql_number(&span, 1)));
        }
        if (!sql_finish(&span, err))
            return false;
    }
    return true;
}

struct rows where_select(struct store *store, const char *columns, const struct where *where)
{
    AUTO_FREE char *sql = xasprintf("SELECT %s%s", columns, buf_text(&where->sql));
    return sql_select(store, sql, (struct sql_values){where->values, where->value_count});
}

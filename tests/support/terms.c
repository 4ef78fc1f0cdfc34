#include "tests/support/terms.h"

#include "api/model/filter.h"
#include "base/clock.h"
#include "base/fold.h"
#include "base/json.h"
#include "base/text.h"
#include "tests/support/property.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct meaning {
    const struct resource *resource;
    const struct field *field; /* NULL for a bare word */
    bool exact;
    struct strlist values; /* folded */
    int64_t low, high;     /* both included */
    struct buf text;
};

static bool is_range(const struct field *field)
{
    return field && (field->kind == FIELD_TIME || field->kind == FIELD_NUMBER);
}

static const struct field *any_field(struct rng *rng, const struct resource *resource,
                                     enum field_trait trait)
{
    for (;;) {
        const struct field *field = &resource->fields[rng_index(rng, resource->field_count)];
        if ((field->traits & trait) && field->kind != FIELD_JSON && !field->id_prefix)
            return field;
    }
}

static char *any_part(struct rng *rng, const char *text)
{
    const size_t length = strlen(text);
    size_t start = rng_chance(rng, 50) ? 0 : rng_index(rng, length);
    const size_t wanted = 1 + rng_index(rng, rng_chance(rng, 50) ? 3 : 20);
    size_t end = LESSER(start + wanted, length);
    while (start > 0 && (text[start] & 0xc0) == 0x80)
        start--;
    while ((text[end] & 0xc0) == 0x80)
        end++;
    return xstrndup(text + start, end - start);
}

static void add_text(struct rng *rng, const json_t *row, struct meaning *term)
{
    const struct field *from =
        term->field ? term->field : any_field(rng, term->resource, FIELD_SEARCHED);
    const char *whole = *json_text(row, from->name) ? json_text(row, from->name) : "nothing";
    AUTO_FREE char *value = term->exact ? xstrdup(whole) : any_part(rng, whole);
    if (rng_chance(rng, 30))
        for (char *c = value; *c; c++)
            *c = (char)toupper((unsigned char)*c);
    AUTO_FREE char *quoted = filter_quote(value);
    buf_printf(&term->text, "%s%s", term->values.count ? "," : "", quoted);
    strlist_own(&term->values, fold(value));
}

static void add_choice(struct rng *rng, struct meaning *term)
{
    size_t count = 0;
    while (term->field->choices[count])
        count++;
    const char *choice = term->field->choices[rng_index(rng, count)];
    AUTO_FREE char *typed = xstrndup(choice, 1 + rng_index(rng, 12));
    buf_printf(&term->text, "%s%s", term->values.count ? "," : "", typed);
    strlist_add(&term->values, typed);
}

static int64_t number_in(const json_t *row, const struct field *field)
{
    return (field->kind == FIELD_TIME ? json_time : json_number)(row, field->name);
}

static char *spell(const struct field *field, int64_t value)
{
    return field->kind == FIELD_TIME ? xstrdup(clock_rfc3339(value).text)
                                     : xasprintf("%" PRId64, value);
}

static void add_range(struct rng *rng, int64_t one, int64_t other, struct meaning *term)
{
    AUTO_FREE char *first = spell(term->field, one);
    AUTO_FREE char *second = spell(term->field, other);
    const struct {
        const char *format;
        int64_t low, high;
    } forms[] = {
        {"%s", one, one},
        {"<%s", INT64_MIN, one - 1},
        {"<=%s", INT64_MIN, one},
        {">=%s", one, INT64_MAX},
        {">%s", term->field->kind == FIELD_TIME ? one : one + 1, INT64_MAX},
        {"%s..%s", LESSER(one, other), GREATER(one, other)},
    };
    const size_t form = rng_index(rng, COUNT(forms));
    buf_printf(&term->text, forms[form].format, first, second);
    term->low = forms[form].low;
    term->high = forms[form].high;
}

static void add_age(struct rng *rng, int64_t now, struct meaning *term)
{
    const int64_t hours = rng_between(rng, 1, rng_chance(rng, 50) ? 30 : 2000);
    const bool more = rng_chance(rng, 50);
    const bool ahead = term->field->traits & FIELD_AHEAD;
    const int64_t time = now + (ahead ? hours : -hours) * HOUR;
    buf_printf(&term->text, "%c%" PRId64 "h", more ? '>' : '<', hours);
    term->low = more == ahead ? time : INT64_MIN;
    term->high = more == ahead ? INT64_MAX : time - 1;
}

static bool value_matches(const struct meaning *term, const json_t *value)
{
    AUTO_FREE char *shown = json_display(value);
    AUTO_FREE char *text = fold(shown);
    const bool is_choice = term->field && term->field->kind == FIELD_CHOICE;
    for (size_t i = 0; i < term->values.count; i++) {
        const char *sought = term->values.items[i];
        if (term->exact                                      ? text_equal(text, sought)
            : is_choice                                      ? text_starts_with(text, sought)
            : term->resource->word_match == MATCH_WORD_START ? fold_words_match(text, sought)
                                                             : strstr(text, sought) != NULL)
            return true;
    }
    return false;
}

static bool field_matches(const struct meaning *term, json_t *value)
{
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member)
        if (value_matches(term, member))
            return true;
    return !json_is_object(value) && value_matches(term, value);
}

static bool matches(const struct meaning *term, const json_t *row)
{
    if (is_range(term->field)) {
        const int64_t value = number_in(row, term->field);
        return !json_is_null(json_object_get(row, term->field->name)) && value >= term->low &&
               value <= term->high;
    }
    for (size_t i = 0; i < term->resource->field_count; i++) {
        const struct field *field = &term->resource->fields[i];
        if ((term->field ? field == term->field : field->traits & FIELD_SEARCHED) &&
            field_matches(term, json_object_get(row, field->name)))
            return true;
    }
    return false;
}

static void add_values(struct rng *rng, const json_t *all, int64_t now, struct meaning *term)
{
    const struct field *field = term->field;
    const json_t *rows[2];
    for (size_t i = 0; i < COUNT(rows); i++)
        rows[i] = json_array_get(all, rng_index(rng, json_array_size(all)));
    if (field && field->kind == FIELD_TIME && rng_chance(rng, 40)) {
        add_age(rng, now, term);
    } else if (is_range(field)) {
        add_range(rng, GREATER(number_in(rows[0], field), 0), GREATER(number_in(rows[1], field), 0),
                  term);
    } else {
        for (size_t i = field && rng_chance(rng, 30) ? 0 : 1; i < COUNT(rows); i++)
            if (field && field->kind == FIELD_CHOICE)
                add_choice(rng, term);
            else
                add_text(rng, rows[i], term);
    }
}

void term_invent(struct rng *rng, const struct resource *resource, const json_t *all, int64_t now,
                 struct buf *filter, json_t *kept)
{
    struct meaning term = {resource, .field = NULL};
    const bool negated = rng_chance(rng, 30);
    buf_add(&term.text, negated ? "!" : "");
    if (rng_chance(rng, 70)) {
        term.field = any_field(rng, resource, FIELD_FILTERS);
        term.exact = term.field->kind == FIELD_TEXT && rng_chance(rng, 25);
        buf_printf(&term.text, "%s:%s", field_short_name(term.field), term.exact ? "=" : "");
    }
    add_values(rng, all, now, &term);
    buf_join(filter, " ", buf_text(&term.text));
    for (size_t i = json_array_size(kept); i > 0; i--)
        if (matches(&term, json_array_get(kept, i - 1)) == negated)
            json_array_remove(kept, i - 1);
    strlist_free(&term.values);
    buf_free(&term.text);
}

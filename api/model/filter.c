#include "api/model/filter.h"

#include "base/clock.h"
#include "base/fold.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* The value of a filter's term on a number or a time: 42, >42, 10..20, <2h, 2026-03-01. */

/* A number or time as the half-open range that it names. */
struct point {
    struct period period;
    bool is_age;
};

static bool read_point(const struct field *field, const char *text, int64_t now, struct point *out)
{
    int64_t value = 0;
    *out = (struct point){0};
    if (field->kind == FIELD_NUMBER) {
        if (!text_to_number(text, &value) || value == INT64_MAX)
            return false;
    } else if (clock_parse_span(text, &value)) {
        out->is_age = true;
        value = field->traits & FIELD_AHEAD ? now + value : now - value;
    } else {
        return clock_parse_period(text, now, &out->period);
    }
    out->period = (struct period){value, value + 1};
    return true;
}

static bool read_between(struct term *term, const char *text, int64_t now, bool *has_age)
{
    const char *dots = strstr(text, "..");
    AUTO_FREE char *first = xstrndup(text, (size_t)(dots - text));
    struct point from;
    struct point to;
    if (!read_point(term->field, first, now, &from) || !read_point(term->field, dots + 2, now, &to))
        return false;
    term->low = LESSER(from.period.start, to.period.start);
    term->high = GREATER(from.period.end, to.period.end);
    *has_age = from.is_age && to.is_age;
    return true;
}

static bool read_comparison(struct term *term, const char *text, int64_t now, bool *has_age)
{
    const bool compares = *text == '<' || *text == '>';
    const bool or_equal = compares && text[1] == '=';
    struct point point;
    if (!read_point(term->field, text + compares + or_equal, now, &point))
        return false;
    *has_age = point.is_age;

    /* More than an age ago is an earlier time. An age alone means within it. */
    const bool looks_back = point.is_age && !(term->field->traits & FIELD_AHEAD);
    const bool later = (*text == '>') != looks_back;

    /* After 14:00 includes 14:00:30, but after a date or a number does not include it. */
    const int64_t length = point.period.end - point.period.start;
    const bool from_start = or_equal || (term->field->kind == FIELD_TIME && length <= MINUTE);

    term->low = point.period.start;
    term->high = point.period.end;
    if (!compares && !point.is_age)
        return true;
    if (later) {
        term->low = from_start ? point.period.start : point.period.end;
        term->high = INT64_MAX;
    } else {
        term->low = INT64_MIN;
        term->high = or_equal ? point.period.end : point.period.start;
    }
    return true;
}

static struct time_text bound_in_utc(int64_t time)
{
    return clock_rfc3339_ms(LESSER(GREATER(time, 0), LAST_TIME));
}

static char *range_in_utc(const struct term *term)
{
    struct buf text = {0};
    buf_printf(&text, "%s%s:", term->negated ? "!" : "", term->field->name);
    if (term->high == INT64_MAX)
        buf_printf(&text, ">=%s", bound_in_utc(term->low).text);
    else if (term->low <= 0)
        buf_printf(&text, "<%s", bound_in_utc(term->high).text);
    else
        buf_printf(&text, "%s..%s", bound_in_utc(term->low).text,
                   bound_in_utc(term->high - 1).text);
    return buf_take(&text);
}

/* Sets the term's bounds, and rewrites a local date or time in its `portable` text. */
static bool term_read_range(struct term *term, const char *text, int64_t now)
{
    bool has_age = false;
    if (!(strstr(text, "..") ? read_between : read_comparison)(term, text, now, &has_age))
        return false;
    if (term->field->kind == FIELD_TIME && !has_age) {
        free(term->portable);
        term->portable = range_in_utc(term);
    }
    return true;
}

#define SPACES " \t\r\n"
#define FIELD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* Adds the values up to the next unquoted space. A quote left open runs to the end, since
 * that is how a filter looks while it is being typed. */
static void take_values(const char **text, bool split_at_commas, struct strlist *values)
{
    AUTO_BUF struct buf value = {0};
    bool quoted = false;
    for (const char *c = *text;; c++) {
        const bool ended = !*c || (!quoted && strchr(SPACES, *c));
        if (ended || (!quoted && split_at_commas && *c == ',')) {
            if (value.length)
                strlist_add(values, buf_text(&value));
            buf_truncate(&value, 0);
        } else if (*c == '"') {
            quoted = !quoted;
        } else {
            c += quoted && *c == '\\' && (c[1] == '"' || c[1] == '\\');
            buf_add_char(&value, *c);
        }
        if (ended) {
            *text = c;
            return;
        }
    }
}

/* A lone accent or an invisible character folds to nothing, which every row would match. */
static void fold_values(struct strlist *values)
{
    AUTO_STRLIST struct strlist typed = *values;
    *values = (struct strlist){0};
    for (size_t i = 0; i < typed.count; i++) {
        AUTO_FREE char *folded = fold(typed.items[i]);
        if (*folded)
            strlist_add(values, folded);
    }
}

static bool explain_values(const struct field *field, struct error *err)
{
    const char *name = field_short_name(field);
    if (field->kind == FIELD_TIME)
        return advise(err, "Try %s:<2h, %s:>7d, %s:>14:00 or %s:2026-03-01.", name, name, name,
                      name);
    if (field->kind == FIELD_NUMBER)
        return advise(err, "Try %s:42, %s:>42 or %s:10..20.", name, name, name);
    if (field->kind != FIELD_CHOICE)
        return advise(err, "Add the text to look for.");
    AUTO_BUF struct buf choices = {0};
    for (const char *const *choice = field->choices; *choice; choice++)
        buf_join(&choices, ", ", *choice);
    return advise(err, "It can be: %s.", buf_text(&choices));
}

static bool refuse_value(const struct field *field, const char *value, struct error *err)
{
    error_set(err, ERROR_BAD_FILTER, "%s cannot be \"%s\"", field_short_name(field), value);
    return explain_values(field, err);
}

/* The start of a choice is enough, so that rows narrow while it is typed. */
static bool complete_choices(struct term *term, struct error *err)
{
    AUTO_STRLIST struct strlist typed = term->values;
    term->values = (struct strlist){0};
    for (size_t i = 0; i < typed.count; i++) {
        const size_t before = term->values.count;
        for (const char *const *choice = term->field->choices; *choice; choice++)
            if (text_starts_with(*choice, typed.items[i]))
                strlist_add(&term->values, *choice);
        if (term->values.count == before)
            return refuse_value(term->field, typed.items[i], err);
    }
    return true;
}

/* A name here would match nothing, which reads as "that laptop did nothing". */
static bool check_ids(const struct term *term, struct error *err)
{
    const char *prefix = term->field ? term->field->id_prefix : NULL;
    for (size_t i = 0; prefix && i < term->values.count; i++) {
        const char *value = term->values.items[i];
        if (text_starts_with(value, prefix) || text_starts_with(prefix, value))
            continue;
        error_set(err, ERROR_BAD_FILTER, "%s: takes an id, which starts with %s", term->field->name,
                  prefix);
        return advise(err, "To search by name, write just %s.", value);
    }
    return true;
}

/* seen>7d would also match nothing if it were taken as a search word. */
static bool check_colon(const char *text, size_t length, const struct resource *resource,
                        struct error *err)
{
    AUTO_FREE char *name = xstrndup(text, length);
    if (!text[length] || !strchr("<>=", text[length]) || !resource_field(resource, name))
        return true;
    error_set(err, ERROR_BAD_FILTER, "a colon is missing after %s", name);
    return advise(err, "Write %s:%.*s", name, (int)strcspn(text + length, SPACES), text + length);
}

/* Tables print a time as "2026-03-01 14:02:11", so it may be typed that way. */
static void join_clock_time(const char **text, struct strlist *values)
{
    const char *date = values->count ? values->items[0] : "";
    const size_t length = strlen(date);
    const size_t hour = **text == ' ' ? strspn(*text + 1, "0123456789") : 0;
    if (length < strlen("2026-03-01") || date[length - 3] != '-' || hour < 1 || hour > 2 ||
        (*text)[1 + hour] != ':')
        return;
    ++*text;
    take_values(text, false, values);
    char *joined = strlist_join(values, " ");
    strlist_free(values);
    strlist_own(values, joined);
}

static bool take_field(const char **text, const struct resource *resource, struct term *term,
                       struct error *err)
{
    const size_t length = strspn(*text, FIELD_LETTERS);
    if (length == 0 || (*text)[length] != ':')
        return check_colon(*text, length, resource, err);
    AUTO_FREE char *name = xstrndup(*text, length);
    *text += length + 1;
    term->field = resource_field(resource, name);
    if (term->field && (term->field->traits & FIELD_FILTERS))
        return true;
    AUTO_FREE char *names = resource_field_names(resource, FIELD_FILTERS);
    error_set(err, ERROR_BAD_FILTER, "%s have no field \"%s\"", resource->name, name);
    return advise(err, "Use one of %s; or put the text in \"quotes\".", names);
}

static bool take_term(const char **text, const struct resource *resource, int64_t now,
                      struct term *term, struct error *err)
{
    const char *start = *text;
    term->negated = *start == '!';
    *text += term->negated;
    if (!take_field(text, resource, term, err))
        return false;
    const enum field_kind kind = term->field ? term->field->kind : FIELD_TEXT;
    const bool ranged = kind == FIELD_TIME || kind == FIELD_NUMBER;
    term->exact = term->field && **text == '=';
    *text += term->exact;
    take_values(text, term->field && !ranged, &term->values);
    if (kind == FIELD_TIME)
        join_clock_time(text, &term->values);
    term->portable = xstrndup(start, (size_t)(*text - start));
    if (!ranged)
        fold_values(&term->values);

    /* Not ignored: `user:$UNSET` in a script must not select everyone. */
    if (term->values.count == 0) {
        error_set(err, ERROR_BAD_FILTER, "%s needs a value", term->portable);
        return term->field ? explain_values(term->field, err)
                           : advise(err, "Add the text to look for.");
    }
    if (ranged)
        return term_read_range(term, term->values.items[0], now) ||
               refuse_value(term->field, term->values.items[0], err);
    return kind == FIELD_CHOICE ? complete_choices(term, err) : check_ids(term, err);
}

static struct term *add_term(struct filter *filter)
{
    filter->terms = xreallocarray(filter->terms, filter->count + 1, sizeof *filter->terms);
    filter->terms[filter->count] = (struct term){0};
    return &filter->terms[filter->count++];
}

void filter_add_range(struct filter *filter, const struct field *field, int64_t low, int64_t high)
{
    *add_term(filter) = (struct term){.field = field, .low = low, .high = high};
}

bool filter_parse(struct filter *filter, const struct resource *resource, const char *text,
                  int64_t now, struct error *err)
{
    const bool too_long = strlen(text) > FILTER_MAX_BYTES;
    for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
        if (too_long || filter->count == FILTER_MAX_TERMS) {
            error_set(err, ERROR_BAD_FILTER, "the filter is too long");
            return advise(err, "Keep it within %d terms and %d bytes.", FILTER_MAX_TERMS,
                          FILTER_MAX_BYTES);
        }
        if (!take_term(&text, resource, now, add_term(filter), err))
            return false;
    }
    return true;
}

void filter_free(struct filter *filter)
{
    for (size_t i = 0; i < filter->count; i++) {
        strlist_free(&filter->terms[i].values);
        free(filter->terms[i].portable);
    }
    free(filter->terms);
    *filter = (struct filter){0};
}

static char *portable_text(const struct resource *resource, const char *text, struct error *err)
{
    AUTO_FREE char *valid = text_repair(text);
    AUTO_FILTER struct filter filter = {0};
    if (!filter_parse(&filter, resource, valid, clock_now(), err))
        return NULL;
    struct buf portable = {0};
    for (size_t i = 0; i < filter.count; i++)
        buf_join(&portable, " ", filter.terms[i].portable);
    return buf_take(&portable);
}

char *filter_for_portal(const struct resource *resource, const char *text, struct error *err)
{
    if (!resource->spans || !resource->spans[0])
        return portable_text(resource, text, err);
    for (const struct resource *const *kind = resource->spans; *kind; kind++) {
        AUTO_ERROR struct error not_for_this_kind = {0};
        char *portable = portable_text(*kind, text, &not_for_this_kind);
        if (portable)
            return portable;
    }
    return portable_text(resource->spans[0], text, err);
}

char *filter_quote(const char *value)
{
    struct buf term = {0};
    buf_add_char(&term, '"');
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            buf_add_char(&term, '\\');
        buf_add_char(&term, *value);
    }
    buf_add_char(&term, '"');
    return buf_take(&term);
}

char *filter_exact(const char *field, const char *value)
{
    AUTO_FREE char *quoted = filter_quote(value);
    return xasprintf("%s:=%s", field, quoted);
}

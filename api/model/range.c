#include "api/model/range.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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

bool term_read_range(struct term *term, const char *text, int64_t now)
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

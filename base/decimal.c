#include "base/decimal.h"

#include "base/json.h"

#include <string.h>

enum {
    PLACES = 12,
    MOST_WHOLE_DIGITS = 18,
    MOST_EXPONENT = 9999,
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static decimal power_of_ten(long exponent)
{
    decimal power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

static bool take_exponent(const char **text, long *exponent)
{
    if (**text != 'e' && **text != 'E')
        return true;
    const bool negative = *++*text == '-';
    *text += negative || **text == '+';
    if (!is_digit(**text))
        return false;
    for (; is_digit(**text); ++*text)
        *exponent = LESSER(*exponent * 10 + (**text - '0'), MOST_EXPONENT);
    *exponent = negative ? -*exponent : *exponent;
    return true;
}

bool decimal_take(const char **text, decimal *value)
{
    const bool negative = **text == '-';
    const char *digits = *text + (negative || **text == '+');
    const char *end = digits;
    while (is_digit(*end))
        end++;
    const long whole = end - digits;
    if (*end == '.')
        for (end++; is_digit(*end);)
            end++;
    long exponent = 0;
    *text = end;
    if ((whole == 0 && end - digits < 2) || !take_exponent(text, &exponent))
        return false;

    /* `place` is the power of ten that a digit stands for, in units of the last place. */
    long place = whole + exponent + PLACES - 1;
    decimal sum = 0;
    for (const char *digit = digits; digit < end && place >= -1; digit++) {
        if (*digit == '.')
            continue;
        if (*digit != '0' && place >= PLACES + MOST_WHOLE_DIGITS)
            return false;
        sum = place-- >= 0 ? sum * 10 + (*digit - '0') : sum + (*digit >= '5');
    }
    sum = sum ? sum * power_of_ten(place + 1) : 0;
    *value = negative ? -sum : sum;
    return sum < DECIMAL_ONE * INT64_C(1000000000000000000); /* rounding can carry it that far */
}

bool decimal_parse(const char *text, decimal *value)
{
    return decimal_take(&text, value) && !*text;
}

decimal decimal_abs(decimal value)
{
    return value < 0 ? -value : value;
}

decimal decimal_round(decimal value, int places)
{
    const decimal step = power_of_ten(PLACES - places);
    return (value + (value < 0 ? -step : step) / 2) / step * step;
}

decimal decimal_times(decimal a, decimal b)
{
    return a / DECIMAL_ONE * b + a % DECIMAL_ONE * b / DECIMAL_ONE;
}

/* Written backwards, from the last place that is needed. */
static struct decimal_text spell(decimal value, int least_places, bool grouped)
{
    struct decimal_text out;
    char *const end = out.text + sizeof out.text - 1;
    char *at = end;
    *at = '\0';
    decimal whole = decimal_abs(value) / DECIMAL_ONE;
    int64_t fraction = (int64_t)(decimal_abs(value) - whole * DECIMAL_ONE);
    for (int place = PLACES; place > 0; place--, fraction /= 10)
        if (at < end || fraction % 10 || place <= least_places)
            *--at = (char)('0' + fraction % 10);
    if (at < end)
        *--at = '.';
    for (int count = 0; count == 0 || whole; count++, whole /= 10) {
        if (grouped && count && count % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + whole % 10);
    }
    if (value < 0)
        *--at = '-';
    memmove(out.text, at, (size_t)(end - at) + 1);
    return out;
}

struct decimal_text decimal_exact(decimal value)
{
    return spell(value, 2, false);
}

struct decimal_text decimal_shown(decimal value, int places)
{
    return spell(decimal_round(value, places), places, true);
}

decimal json_decimal(const json_t *object, const char *key)
{
    decimal value = 0;
    return decimal_parse(json_text(object, key), &value) ? value : 0;
}

void json_set_decimal(json_t *object, const char *key, decimal value)
{
    json_object_set_new(object, key, json_string_nocheck(decimal_exact(value).text));
}

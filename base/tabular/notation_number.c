#include "base/tabular/notation.h"

#include "base/text.h"

#include <string.h>
#include <utf8proc.h>

enum {
    LONGEST_NUMBER = 80
};

/* The digits and marks of a number, without its sign, currency and spaces. */
struct bare {
    char text[LONGEST_NUMBER];
    bool negative;
};

static bool is_digit(int32_t c)
{
    return c >= '0' && c <= '9';
}

/* EUR, or the R of R$. Any other letters mean that this is not an amount. */
static size_t currency_letters(const char *text)
{
    const size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return length == 3 || (length < 3 && text[length] == '$') ? length : 0;
}

static bool is_group_space(int32_t c)
{
    return c == ' ' || c == 0xa0 || c == 0x202f || c == '\'' || c == 0x2019;
}

static bool strip(const char *text, struct bare *bare)
{
    size_t length = 0;
    int signs = 0;
    bool over = false;
    const bool bracketed = *text == '(' && text[strlen(text) - 1] == ')';
    while (*text) {
        const size_t letters = currency_letters(text);
        const int32_t c = letters ? '$' : text_next(&text);
        text += letters;
        const bool in_exponent =
            length &&
            (c == 'e' || c == 'E' || ((c == '-' || c == '+') && bare->text[length - 1] == 'e'));
        if (is_digit(c) || c == '.' || c == ',' || in_exponent) {
            if (over || length + 1 == LONGEST_NUMBER)
                return false;
            bare->text[length++] = (char)(c == 'E' ? 'e' : c);
        } else if (is_group_space(c)) {
            over |= length && strspn(text, "0123456789") != 3;
        } else if (c == '-' || c == 0x2212 || c == '+' || (bracketed && (c == '(' || c == ')')) ||
                   (c > 0 && utf8proc_category(c) == UTF8PROC_CATEGORY_SC)) {
            signs += c == '-' || c == 0x2212;
            over |= length > 0;
        } else {
            return false;
        }
    }
    bare->text[length] = '\0';
    bare->negative = signs + bracketed == 1;
    return signs + bracketed <= 1;
}

/* Groups have three digits, or in India two before the last. */
static bool read_with(const struct bare *bare, char mark, decimal *value)
{
    const char group = mark == '.' ? ',' : '.';
    char plain[LONGEST_NUMBER];
    size_t length = 0;
    for (const char *c = bare->text; *c; c++) {
        if (*c != group) {
            plain[length++] = (char)(*c == mark ? '.' : *c);
            continue;
        }
        const size_t before = strspn(bare->text, "0123456789");
        const size_t after = strspn(c + 1, "0123456789");
        if (before == 0 || before > 3 || *bare->text == '0' || memchr(plain, '.', length) ||
            strchr(c, 'e') || (after != 3 && (after != 2 || c[3] != group)))
            return false;
    }
    plain[length] = '\0';
    if (!decimal_parse(plain, value))
        return false;
    *value = bare->negative ? -*value : *value;
    return true;
}

/* The set of decimal marks with which the text is a number. */
static unsigned readings(const char *text, decimal *with_point, decimal *with_comma)
{
    struct bare bare = {0};
    if (!strip(text, &bare))
        return 0;
    return (read_with(&bare, '.', with_point) ? MARK_POINT : 0U) |
           (read_with(&bare, ',', with_comma) ? MARK_COMMA : 0U);
}

void notation_learn_number(struct notation *notation, const char *text)
{
    decimal ignored = 0;
    const unsigned marks = readings(text, &ignored, &ignored);
    if (marks != (MARK_POINT | MARK_COMMA))
        notation->marks |= marks;
}

bool notation_number(const struct notation *notation, const char *text, decimal *value,
                     struct error *err)
{
    if (notation->marks == MARK_POINT && decimal_parse(text, value))
        return true;
    decimal with_comma = 0;
    unsigned marks = readings(text, value, &with_comma);
    if (marks == (MARK_POINT | MARK_COMMA))
        marks = *value == with_comma ? MARK_POINT : notation->marks;
    else if (!marks)
        return fail(err, ERROR_FAILED, "\"%.60s\" is not a number", text);
    if (marks == MARK_COMMA)
        *value = with_comma;
    if (marks == MARK_POINT || marks == MARK_COMMA)
        return true;
    error_set(err, ERROR_FAILED, "\"%s\" could be %s or %s", text, decimal_exact(*value).text,
              decimal_exact(with_comma).text);
    return advise(err, "Say how decimals are marked: --decimal point or --decimal comma.");
}

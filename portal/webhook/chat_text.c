/* The services have no way of escaping in common, and they link plain addresses as well as marked
 * ones. So only characters that are known to be harmless pass, and the others are replaced. */
#include "portal/webhook/chat_text.h"

#include "base/text.h"

#include <string.h>
#include <utf8proc.h>

#define DIGITS "0123456789"

static const struct {
    int32_t character;
    const char *shown;
} replacements[] = {
    /* Addresses, mentions, channel names and emoji codes. */
    {'.', "(.)"},
    {':', "(:)"},
    {'/', "(/)"},
    {'@', "(at)"},
    {'#', "(hash)"},
    /* <!channel>, <users/all>, HTML and its entities, Markdown links and card templates. */
    {'<', "‹"},
    {'>', "›"},
    {'&', "(and)"},
    {'[', "("},
    {']', ")"},
    {'{', "("},
    {'}', ")"},
    /* Harmless, and common in names and in the portal's own words. */
    {0x2019, "’"},
    {0x2192, "→"},
};

static bool is_word_character(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return character > 0 && !text_is_unsafe(character) && category >= UTF8PROC_CATEGORY_LU &&
           category <= UTF8PROC_CATEGORY_ND;
}

/* The point of an amount such as 81.25. No top-level domain is a number. */
static bool is_decimal_point(const char *text, const char *point)
{
    const char *start = point;
    while (start > text && strchr(DIGITS ",", start[-1]))
        start--;
    const char *end = point + 1 + strspn(point + 1, DIGITS);
    return start < point && (start == text || start[-1] == ' ') && end > point + 1 &&
           (!*end || *end == ' ' || *end == ';');
}

static bool passes(const char *text, const char *at, int32_t previous, int32_t character)
{
    if (is_word_character(character))
        return true;
    const char *rest = at + 1;
    switch (character) {
    case '.':
        return is_decimal_point(text, at);
    case ':':
        return *rest == ' ';
    case '_': /* inside a word it does not start italics */
        return is_word_character(previous) && *rest && is_word_character(text_next(&rest));
    default:
        return character > 0 && character < 0x80 && strchr(" -+=,;'\"()!?%$", character);
    }
}

static const char *replacement(int32_t character)
{
    for (size_t i = 0; i < COUNT(replacements); i++)
        if (replacements[i].character == character)
            return replacements[i].shown;
    return "\uFFFD";
}

char *chat_text(const char *text)
{
    struct buf shown = {0};
    int32_t previous = 0;
    for (const char *next = text; *next;) {
        const char *at = next;
        const int32_t character = text_next(&next);
        if (passes(text, at, previous, character))
            text_add_character(&shown, character);
        else
            buf_add(&shown, replacement(character));
        previous = character;
    }
    return buf_take(&shown);
}

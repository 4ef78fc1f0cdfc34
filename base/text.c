#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>
#include <wchar.h>

/* A curses cell holds a base and four marks; more than this many only smear over other rows. */
enum {
    MAX_MARKS = 3
};

void text_use_utf8(void)
{
    static const char *const locales[] = {"", "C.UTF-8", "en_US.UTF-8"};
    for (size_t i = 0; i < COUNT(locales); i++)
        if (setlocale(LC_CTYPE, locales[i]) && text_equal(nl_langinfo(CODESET), "UTF-8"))
            return;
}

int32_t text_next(const char **text)
{
    int32_t character = (unsigned char)**text;
    utf8proc_ssize_t length = 1;
    if (character >= 0x80)
        length = utf8proc_iterate((const uint8_t *)*text, (utf8proc_ssize_t)strnlen(*text, 4),
                                  &character);
    *text += length > 0 ? length : 1;
    return length > 0 ? character : -1;
}

void text_add_character(struct buf *buf, int32_t character)
{
    uint8_t bytes[4];
    const utf8proc_ssize_t length = utf8proc_encode_char(character, bytes);
    buf_add_bytes(buf, (const char *)bytes, (size_t)length);
}

bool text_is_unsafe(int32_t character)
{
    if (character < 0x7f)
        return character < ' ';
    switch (utf8proc_category(character)) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_CN:
    case UTF8PROC_CATEGORY_CO:
    case UTF8PROC_CATEGORY_CS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return true;
    default:
        return false;
    }
}

/* wcwidth, because that is what curses goes by. It draws a stand-in for what it does not know. */
static int character_width(int32_t character)
{
    const int width = character < 0x7f ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : width;
}

/* Joiners and variation selectors are honest text, but terminals disagree on how wide they make
 * their neighbours. */
static bool only_changes_shape(int32_t character)
{
    return character == 0x200c || character == 0x200d ||
           (character >= 0xfe00 && character <= 0xfe0f);
}

char *text_safe(const char *text)
{
    struct buf safe = {0};
    int marks = MAX_MARKS; /* a mark at the start would attach to the text before ours */
    while (*text) {
        const char *start = text;
        const int32_t character = text_next(&text);
        if (only_changes_shape(character))
            continue;
        marks = character_width(character) == 0 ? marks + 1 : 0;
        if (!text_is_unsafe(character) && marks <= MAX_MARKS)
            buf_add_bytes(&safe, start, (size_t)(text - start));
        else if (character < 0x80)
            buf_printf(&safe, "\\x%02x", (unsigned char)*start);
        else
            buf_printf(&safe, character > 0xffff ? "\\U%08x" : "\\u%04x", (unsigned)character);
    }
    return buf_take(&safe);
}

bool text_is_utf8(const char *text)
{
    while (*text)
        if ((unsigned char)*text < 0x80)
            text++;
        else if (text_next(&text) < 0)
            return false;
    return true;
}

char *text_repair(const char *text)
{
    struct buf valid = {0};
    while (*text) {
        const int32_t character = text_next(&text);
        text_add_character(&valid, character < 0 ? 0xfffd : character);
    }
    return buf_take(&valid);
}

int text_width(const char *safe)
{
    int width = 0;
    while (*safe)
        width += character_width(text_next(&safe));
    return width;
}

size_t text_prefix(const char *safe, int columns)
{
    const char *end = safe;
    for (const char *next = safe; *next; end = next) {
        columns -= character_width(text_next(&next));
        if (columns < 0)
            break;
    }
    return (size_t)(end - safe);
}

char *text_fit(const char *text, int columns)
{
    AUTO_FREE char *safe = text_safe(columns > 0 ? text : "");
    if (!*safe || text_width(safe) <= columns)
        return string_take(&safe);
    return xasprintf("%.*s…", (int)text_prefix(safe, columns - 1), safe);
}

void text_wrap(struct strlist *lines, const char *text, int columns)
{
    AUTO_FREE char *safe = text_safe(text);
    const char *rest = safe;
    do {
        size_t length = text_prefix(rest, GREATER(columns, 2));
        size_t space = length;
        while (rest[length] && space > 0 && rest[space] != ' ')
            space--;
        if (space > 0)
            length = space;
        strlist_own(lines, xstrndup(rest, length));
        rest += length;
        rest += strspn(rest, " ");
    } while (*rest);
}

char *text_count(int64_t number)
{
    AUTO_FREE char *digits = xasprintf("%" PRId64, number);
    struct buf grouped = {0};
    for (const char *digit = digits; *digit; digit++) {
        if (digit > digits && digit[-1] != '-' && strlen(digit) % 3 == 0)
            buf_add_char(&grouped, ',');
        buf_add_char(&grouped, *digit);
    }
    return buf_take(&grouped);
}

char *text_bytes(int64_t bytes)
{
    if (bytes < 1000)
        return xasprintf("%" PRId64 " B", bytes);
    const char *unit = "kMGTPE";
    for (; bytes >= 1000000; bytes /= 1000)
        unit++;
    if (bytes < 10000)
        return xasprintf("%" PRId64 ".%" PRId64 " %cB", bytes / 1000, bytes % 1000 / 100, *unit);
    return xasprintf("%" PRId64 " %cB", bytes / 1000, *unit);
}

const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

bool text_to_number(const char *text, int64_t *number)
{
    if (!*text || text[strspn(text, "0123456789")] != '\0')
        return false;
    errno = 0;
    *number = strtoll(text, NULL, 10);
    return errno == 0;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_fill(const char *text, const char *const pairs[][2], size_t count)
{
    struct buf filled = {0};
    while (*text) {
        size_t i = 0;
        while (i < count && !text_starts_with(text, pairs[i][0]))
            i++;
        if (i < count) {
            buf_add(&filled, pairs[i][1]);
            text += strlen(pairs[i][0]);
        } else {
            buf_add_char(&filled, *text++);
        }
    }
    return buf_take(&filled);
}

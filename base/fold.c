#include "base/fold.h"

#include "base/text.h"

#include <string.h>
#include <utf8proc.h>

/* Letters that Unicode does not decompose, though people type them plain, and the typographic
 * apostrophe that macOS puts in a laptop's name. */
static const struct {
    int32_t character;
    const char *plain;
} respellings[] = {
    {0x00e6, "ae"}, {0x00f0, "d"}, {0x00f8, "o"},  {0x00fe, "th"}, {0x0111, "d"}, {0x0127, "h"},
    {0x0131, "i"},  {0x0142, "l"}, {0x0153, "oe"}, {0x2018, "'"},  {0x2019, "'"},
};

static void add_plain(struct buf *buf, int32_t character)
{
    for (size_t i = 0; i < COUNT(respellings); i++) {
        if (respellings[i].character == character) {
            buf_add(buf, respellings[i].plain);
            return;
        }
    }
    text_add_character(buf, character);
}

static void add_folded_character(struct buf *buf, int32_t character)
{
    const utf8proc_option_t options = UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                      UTF8PROC_STRIPMARK | UTF8PROC_IGNORE;
    int32_t parts[32]; /* the longest decomposition in Unicode has 18 */
    int unused_boundary = 0;
    const utf8proc_ssize_t count =
        utf8proc_decompose_char(character, parts, COUNT(parts), options, &unused_boundary);
    for (utf8proc_ssize_t i = 0; i < count && i < (utf8proc_ssize_t)COUNT(parts); i++)
        add_plain(buf, parts[i]);
}

void fold_add(struct buf *buf, const char *text)
{
    while (*text) {
        size_t ascii = 0;
        while (text[ascii] && (unsigned char)text[ascii] < 0x80)
            ascii++;
        buf_add_bytes(buf, text, ascii);
        for (char *c = buf->data + buf->length - ascii; *c; c++)
            if (*c >= 'A' && *c <= 'Z')
                *c = (char)(*c - 'A' + 'a');
        text += ascii;
        if (*text) {
            const int32_t character = text_next(&text);
            add_folded_character(buf, character < 0 ? 0xfffd : character);
        }
    }
}

char *fold(const char *text)
{
    struct buf folded = {0};
    fold_add(&folded, text);
    return buf_take(&folded);
}

static bool in_word(char c)
{
    return (unsigned char)c >= 0x80 || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

static const char *word_start(const char *text)
{
    while (*text && !in_word(*text))
        text++;
    return text;
}

static size_t word_length(const char *word)
{
    size_t length = 0;
    while (in_word(word[length]))
        length++;
    return length;
}

bool fold_has_words(const char *folded)
{
    return *word_start(folded) != '\0';
}

static bool words_match_here(const char *word, const char *sought)
{
    for (;;) {
        const size_t length = word_length(sought);
        if (strncmp(word, sought, length) != 0)
            return false;
        sought = word_start(sought + length);
        if (!*sought)
            return true;
        if (in_word(word[length]))
            return false;
        word = word_start(word + length);
    }
}

bool fold_words_match(const char *folded, const char *sought)
{
    sought = word_start(sought);
    if (!*sought)
        return false;
    for (const char *word = word_start(folded); *word; word = word_start(word + word_length(word)))
        if (words_match_here(word, sought))
            return true;
    return false;
}

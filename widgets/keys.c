#include "widgets/keys.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define PASTE_START "[200~"
#define MOUSE_REPORT "[<"
#define OLD_MOUSE_REPORT "[M"
#define PASTE_END "\033[201~"

enum {
    ESCAPE_TIMEOUT = 25,
    SEQUENCE_TIMEOUT = 5000,
    NO_KEY = 0,
    MOUSE_MODIFIERS = 4 | 8 | 16,
};

/* What follows ESC, in xterm, tmux, rxvt and the Linux console. */
static const struct {
    const char *sequence;
    enum key_code code;
} sequences[] = {
    {"[A", PRESS_UP},
    {"OA", PRESS_UP},
    {"[B", PRESS_DOWN},
    {"OB", PRESS_DOWN},
    {"[C", PRESS_RIGHT},
    {"OC", PRESS_RIGHT},
    {"[D", PRESS_LEFT},
    {"OD", PRESS_LEFT},
    {"[H", PRESS_HOME},
    {"OH", PRESS_HOME},
    {"[1~", PRESS_HOME},
    {"[7~", PRESS_HOME},
    {"[F", PRESS_END},
    {"OF", PRESS_END},
    {"[4~", PRESS_END},
    {"[8~", PRESS_END},
    {"[5~", PRESS_PAGE_UP},
    {"[6~", PRESS_PAGE_DOWN},
    {"[3~", PRESS_DELETE},
    {"[Z", PRESS_BACK_TAB},
    {"OM", PRESS_ENTER},
    {"[1;5D", PRESS_WORD_LEFT},
    {"[1;3D", PRESS_WORD_LEFT},
    {"b", PRESS_WORD_LEFT},
    {"[1;5C", PRESS_WORD_RIGHT},
    {"[1;3C", PRESS_WORD_RIGHT},
    {"f", PRESS_WORD_RIGHT},
    {"\x7f", PRESS_WORD_BACKSPACE},
};

bool key_is_printable(int32_t code)
{
    return code < PRESS_UP && !text_is_unsafe(code);
}

static char *one_line(const char *text)
{
    struct buf line = {0};
    while (*text) {
        const int32_t character = text_next(&text);
        if (character == '\n' || character == '\r' || character == '\t')
            buf_add(&line, text[strspn(text, "\r\n")] && *text != '\n' ? " " : "");
        else if (key_is_printable(character))
            text_add_character(&line, character);
    }
    return buf_take(&line);
}

static bool read_paste(struct key_decoder *decoder, struct key *key)
{
    const char *text = buf_text(&decoder->unread);
    const char *end = strstr(text, PASTE_END);
    const size_t marker = strlen(PASTE_END);
    const size_t length = end ? (size_t)(end - text)
                              : decoder->unread.length - LESSER(decoder->unread.length, marker);
    buf_add_bytes(&decoder->pasted, text, LESSER(length, PASTE_MAX_BYTES - decoder->pasted.length));
    buf_drop_front(&decoder->unread, end ? length + marker : length);
    if (!end)
        return false;
    *key = (struct key){PRESS_PASTE, .pasted = one_line(buf_text(&decoder->pasted))};
    buf_free(&decoder->pasted);
    decoder->in_paste = false;
    return true;
}

/* The length of what follows ESC and belongs to it, or -1 if that is not complete. */
static int sequence_length(const char *text)
{
    if (text[0] == '[' && text[1] == '[') /* the Linux console's F1 to F5 */
        return text[2] ? 3 : -1;
    if (text_starts_with(text, OLD_MOUSE_REPORT)) /* three raw bytes, which must not become keys */
        return strnlen(text, 5) == 5 ? 5 : -1;
    if (text[0] != '[' && text[0] != 'O')
        return !text[0] ? -1 : strchr("bf\x7f", text[0]) != NULL;
    int length = 1;
    while (text[length] >= 0x20 && text[length] <= 0x3f)
        length++;
    return text[length] ? length + (text[length] >= 0x40 && (unsigned char)text[length] < 0x80)
                        : -1;
}

/* xterm reports a button, a column and a row, from 1: in decimal, or as bytes with 32 added. */
static void read_mouse(const char *report, struct key *key)
{
    const bool old = text_starts_with(report, OLD_MOUSE_REPORT);
    long values[3];
    const char *rest = report + 2;
    for (size_t i = 0; i < COUNT(values); i++) {
        char *end = NULL;
        values[i] = old ? (unsigned char)rest[i] - 32 : strtol(rest, &end, 10);
        rest = old ? rest : end + (*end == ';');
    }
    if (!old && *rest != 'M')
        return; /* a release */
    if (LESSER(values[1], values[2]) < 1 || GREATER(values[1], values[2]) > SHRT_MAX)
        return;
    const long button = values[0] & ~MOUSE_MODIFIERS;
    *key = (struct key){button == 0    ? PRESS_CLICK
                        : button == 64 ? PRESS_WHEEL_UP
                        : button == 65 ? PRESS_WHEEL_DOWN
                                       : NO_KEY,
                        .y = (int)values[2] - 1, .x = (int)values[1] - 1};
}

/* Each returns the bytes that it used, or 0 if it needs more. */
static size_t read_sequence(struct key_decoder *decoder, const char *text, struct key *key)
{
    const int length = sequence_length(text + 1);
    if (length < 0)
        return 0;
    AUTO_FREE char *sequence = xstrndup(text + 1, (size_t)length);
    decoder->in_paste = text_equal(sequence, PASTE_START);
    key->code = length == 0 ? PRESS_ESCAPE : NO_KEY;
    if (text_starts_with(sequence, MOUSE_REPORT) || text_starts_with(sequence, OLD_MOUSE_REPORT))
        read_mouse(sequence, key);
    for (size_t i = 0; i < COUNT(sequences); i++)
        if (text_equal(sequence, sequences[i].sequence))
            key->code = (int32_t)sequences[i].code;
    return (size_t)length + 1;
}

static size_t read_character(const char *text, int32_t *code)
{
    const unsigned char first = (unsigned char)text[0];
    const size_t needed = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 1;
    size_t present = 1;
    while (present < needed && ((unsigned char)text[present] & 0xc0) == 0x80)
        present++;
    if (present < needed && !text[present])
        return 0;
    const char *rest = text;
    const int32_t character = text_next(&rest);
    *code = character == '\n'           ? PRESS_ENTER
            : character == CONTROL('H') ? PRESS_BACKSPACE
                                        : GREATER(character, NO_KEY);
    return (size_t)(rest - text);
}

/* The ESC that began a paste may have come so early that it was taken for the key. */
static size_t read_late_paste_start(struct key_decoder *decoder, const char *text)
{
    decoder->in_paste = text_starts_with(text, PASTE_START);
    return decoder->in_paste ? strlen(PASTE_START) : 0;
}

bool key_decoder_next(struct key_decoder *decoder, struct key *key)
{
    do {
        *key = (struct key){.code = NO_KEY};
        const char *text = buf_text(&decoder->unread);
        if (decoder->in_paste)
            return read_paste(decoder, key);
        if (!*text)
            return false;
        const bool may_start_paste =
            decoder->after_escape &&
            strncmp(text, PASTE_START, LESSER(strlen(text), strlen(PASTE_START))) == 0;
        const size_t used = may_start_paste   ? read_late_paste_start(decoder, text)
                            : *text == '\033' ? read_sequence(decoder, text, key)
                                              : read_character(text, &key->code);
        if (used == 0)
            return false;
        decoder->after_escape = false;
        buf_drop_front(&decoder->unread, used);
    } while (key->code == NO_KEY);
    return true;
}

static bool holds_lone_escape(const struct key_decoder *decoder)
{
    return !decoder->in_paste && text_equal(buf_text(&decoder->unread), "\033");
}

int key_decoder_timeout(const struct key_decoder *decoder)
{
    if (holds_lone_escape(decoder))
        return ESCAPE_TIMEOUT;
    /* Silence alone never ends a paste, or a link that stalls would turn the rest into keys. If its
     * end is lost for good, Ctrl-C is the way out. */
    const struct buf *unread = &decoder->unread;
    if (decoder->in_paste)
        return unread->length && unread->data[unread->length - 1] == CONTROL('C') ? SEQUENCE_TIMEOUT
                                                                                  : 0;
    return unread->length ? SEQUENCE_TIMEOUT : 0;
}

bool key_decoder_give_up(struct key_decoder *decoder, struct key *key)
{
    const bool escape = holds_lone_escape(decoder);
    key_decoder_free(decoder);
    decoder->after_escape = escape;
    *key = (struct key){.code = PRESS_ESCAPE};
    return escape;
}

void key_decoder_free(struct key_decoder *decoder)
{
    buf_free(&decoder->unread);
    buf_free(&decoder->pasted);
    *decoder = (struct key_decoder){0};
}

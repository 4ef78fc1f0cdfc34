/* Turning a terminal's bytes into keys. Curses is not used for this: it takes a sequence that a
 * slow link has split for separate keys, and a paste must never become keys. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stdint.h>

#define CONTROL(letter) ((letter)&0x1f)

enum {
    PASTE_MAX_BYTES = 64 << 10 /* the rest of a paste is dropped */
};

/* A key is a Unicode character, CONTROL('X'), or one of these. */
enum key_code {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_HOME,
    PRESS_END,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_DELETE,
    PRESS_BACK_TAB,
    PRESS_WORD_LEFT,
    PRESS_WORD_RIGHT,
    PRESS_WORD_BACKSPACE,
    PRESS_PASTE,
    PRESS_CLICK,
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
};

struct key {
    int32_t code;
    char *pasted; /* for PRESS_PASTE: one line of printable text, which the receiver frees */
    int y, x;     /* for PRESS_CLICK */
};

/* Zero-initialised. Add what the terminal sends to `unread`. */
struct key_decoder {
    struct buf unread;
    struct buf pasted;
    bool in_paste;
    bool after_escape;
};

/* False when no whole key is left. */
bool key_decoder_next(struct key_decoder *decoder, struct key *key);

/* Milliseconds of silence after which to call key_decoder_give_up, or 0 if nothing is pending. */
int key_decoder_timeout(const struct key_decoder *decoder);

/* Takes a lone ESC for the Esc key, and drops anything else that was left unfinished. */
bool key_decoder_give_up(struct key_decoder *decoder, struct key *key);
void key_decoder_free(struct key_decoder *decoder);

bool key_is_printable(int32_t code);

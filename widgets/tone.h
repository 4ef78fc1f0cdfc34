/* What a piece of text means, which the theme turns into colour. Words always carry the meaning
 * too, so nothing is lost without colour. */
#pragma once

#include <stdbool.h>

enum tone {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_QUIET,
    TONE_ACCENT,
    TONE_GOOD,
    TONE_WARN,
    TONE_BAD,
    TONE_COUNT,
};

/* What the text stands on. */
enum ground {
    GROUND_PAGE,
    GROUND_BAR,
    GROUND_SELECTED,
    GROUND_BADGE, /* the tone becomes the background */
    GROUND_COUNT,
};

struct style {
    enum tone tone;
    enum ground ground;
    bool bold;
    bool underline;
};

#define STYLE(...) ((struct style){.tone = __VA_ARGS__})

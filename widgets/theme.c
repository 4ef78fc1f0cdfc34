#include "widgets/theme.h"

#include <curses.h>
#include <stdlib.h>

enum {
    DEFAULT = -1
};

struct palette {
    short page[TONE_COUNT];
    short raised[TONE_COUNT]; /* on the bar and the selected row */
    short badge[TONE_COUNT];  /* backgrounds */
    short bar;
    short selected;
    short on_badge;
};

static const struct palette rich = {
    .page = {DEFAULT, DEFAULT, 244, 32, 29, 136, 167},
    .raised = {231, 231, 152, 195, 157, 222, 217},
    .badge = {240, 240, 240, 25, 28, 130, 160},
    .bar = 237,
    .selected = 24,
    .on_badge = 231,
};

static const struct palette basic = {
    .page = {DEFAULT, DEFAULT, DEFAULT, COLOR_CYAN, COLOR_GREEN, COLOR_MAGENTA, COLOR_RED},
    .raised = {COLOR_WHITE, COLOR_WHITE, COLOR_WHITE, COLOR_WHITE, COLOR_WHITE, COLOR_WHITE,
               COLOR_WHITE},
    .badge = {COLOR_BLUE, COLOR_BLUE, COLOR_BLUE, COLOR_BLUE, COLOR_GREEN, COLOR_MAGENTA,
              COLOR_RED},
    .bar = COLOR_BLUE,
    .selected = COLOR_BLUE,
    .on_badge = COLOR_WHITE,
};

static const struct palette *palette;

static short pair_of(enum ground ground, enum tone tone)
{
    return (short)(1 + ground * TONE_COUNT + tone);
}

void theme_start(void)
{
    const char *no_color = getenv("NO_COLOR");
    palette = NULL;
    if ((no_color && *no_color) || !has_colors() || start_color() != OK ||
        use_default_colors() != OK)
        return;
    palette = COLORS >= 256 ? &rich : &basic;
    for (enum tone tone = 0; tone < TONE_COUNT; tone++) {
        init_pair(pair_of(GROUND_PAGE, tone), palette->page[tone], DEFAULT);
        init_pair(pair_of(GROUND_BAR, tone), palette->raised[tone], palette->bar);
        init_pair(pair_of(GROUND_SELECTED, tone), palette->raised[tone], palette->selected);
        init_pair(pair_of(GROUND_BADGE, tone), palette->on_badge, palette->badge[tone]);
    }
}

void theme_apply(struct style style)
{
    attr_t attributes = style.underline ? A_UNDERLINE : A_NORMAL;
    if (style.bold || style.tone == TONE_STRONG || style.ground == GROUND_BADGE ||
        (!palette && style.tone == TONE_BAD))
        attributes |= A_BOLD;
    if (palette != &rich && style.tone == TONE_QUIET && style.ground == GROUND_PAGE)
        attributes |= A_DIM;
    if (!palette && style.ground != GROUND_PAGE)
        attributes |= A_REVERSE;
    attr_set(attributes, palette ? pair_of(style.ground, style.tone) : (short)0, NULL);
}

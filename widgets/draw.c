#include "widgets/draw.h"

#include "base/fold.h"
#include "base/text.h"
#include "widgets/theme.h"

#include <ctype.h>
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Each symbol is followed by what stands for it. */
static const char look_alikes[] =
    "─-│|┃|╭+╮+╰+╯+└+┤+┬+┴+┼+▸>›>→>‹<←<↑^↓v▲^▼v…~·.●*◌o✓+✗x⚠!’'“\"”\"–-−-×x"
    "▁_▂.▃-▄=▅+▆*▇%█#▏|▎|▍|▌#▋#▊#▉#░.▒:▓%€E£L";

/* The nearest ASCII character: a look-alike for a symbol, a letter without its accent, or '?'. */
static char ascii_for(int32_t character)
{
    if (character < 0x80)
        return (char)character;
    for (const char *rest = look_alikes; *rest; rest++)
        if (text_next(&rest) == character)
            return *rest;
    AUTO_BUF struct buf letter = {0};
    text_add_character(&letter, character);
    AUTO_FREE char *folded = fold(buf_text(&letter));
    if (!*folded || (unsigned char)*folded >= 0x80)
        return '?';
    return (char)(iswupper((wint_t)character) ? toupper(*folded) : *folded);
}

static struct area cursor;
static bool ascii_only;

void draw_use_ascii(bool ascii)
{
    ascii_only = ascii;
}

static int clamp(int amount, int most)
{
    return GREATER(LESSER(amount, most), 0);
}

struct area area_take_top(struct area *area, int height)
{
    const struct area part = {area->y, area->x, clamp(height, area->height), area->width};
    area->y += part.height;
    area->height -= part.height;
    return part;
}

struct area area_take_bottom(struct area *area, int height)
{
    height = clamp(height, area->height);
    area->height -= height;
    return (struct area){area->y + area->height, area->x, height, area->width};
}

struct area area_take_left(struct area *area, int width)
{
    const struct area part = {area->y, area->x, area->height, clamp(width, area->width)};
    area->x += part.width;
    area->width -= part.width;
    return part;
}

struct area area_take_right(struct area *area, int width)
{
    width = clamp(width, area->width);
    area->width -= width;
    return (struct area){area->y, area->x + area->width, area->height, width};
}

struct area area_inset(struct area area, int rows, int columns)
{
    area_take_top(&area, rows);
    area_take_bottom(&area, rows);
    area_take_left(&area, columns);
    area_take_right(&area, columns);
    return area;
}

bool area_holds(struct area area, int y, int x)
{
    return y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width;
}

struct area draw_begin(void)
{
    cursor = (struct area){0};
    theme_apply(STYLE(TONE_PLAIN));
    erase();
    return (struct area){0, 0, LINES, COLS};
}

void draw_end(void)
{
    const bool shown = cursor.height > 0 && cursor.width > 0;
    if (!shown)
        curs_set(0);
    leaveok(stdscr, !shown);
    move(cursor.y, cursor.x);
    refresh();
    if (shown)
        curs_set(1);
}

void draw_cursor(struct area at)
{
    cursor = at;
}

/* The text is already sanitised and known to fit. */
static void put(struct area *line, struct style style, const char *safe, size_t length)
{
    AUTO_FREE char *piece = xstrndup(safe, length);
    wchar_t *wide = xcalloc(length + 1, sizeof *wide);
    size_t count = 0;
    for (const char *rest = piece; *rest;) {
        const wchar_t character = (wchar_t)text_next(&rest);
        const int width = wcwidth(character);
        if (!ascii_only || width < 0)
            wide[count++] = width < 0 ? L'?' : character;
        for (int column = 0; ascii_only && column < width; column++)
            wide[count++] = (wchar_t)ascii_for((int32_t)character);
    }
    theme_apply(style);
    if (line->height > 0 && count > 0)
        mvaddnwstr(line->y, line->x, wide, (int)count);
    free(wide);
    area_take_left(line, text_width(piece));
}

void draw_fill(struct area area, struct style style)
{
    theme_apply(style);
    for (int y = area.y; y < area.y + area.height && area.width > 0; y++)
        mvhline(y, area.x, ' ', area.width);
}

void draw_text(struct area *line, struct style style, const char *text)
{
    AUTO_FREE char *fitted = text_fit(text, line->width);
    put(line, style, fitted, strlen(fitted));
}

void draw_right(struct area *line, struct style style, const char *text)
{
    AUTO_FREE char *fitted = text_fit(text, line->width);
    struct area end = area_take_right(line, text_width(fitted));
    put(&end, style, fitted, strlen(fitted));
}

void draw_format(struct area *line, struct style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    draw_text(line, style, text);
}

static bool overlaps_a_match(const char *folded, size_t from, size_t to,
                             const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        for (const char *at = *word ? strstr(folded, word) : NULL; at; at = strstr(at + 1, word))
            if ((size_t)(at - folded) < to && (size_t)(at - folded) + strlen(word) > from)
                return true;
    }
    return false;
}

void draw_matches(struct area *line, struct style style, const char *text,
                  const struct strlist *words)
{
    AUTO_FREE char *fitted = text_fit(text, line->width);
    AUTO_FREE char *folded = words && words->count ? fold(fitted) : NULL;
    if (!folded || !overlaps_a_match(folded, 0, SIZE_MAX, words)) {
        put(line, style, fitted, strlen(fitted));
        return;
    }
    struct style matched = style;
    matched.bold = matched.underline = true;
    AUTO_BUF struct buf so_far = {0};
    for (const char *rest = fitted; *rest;) {
        const char *start = rest;
        text_next(&rest);
        rest += text_prefix(rest, 0); /* with its marks */
        AUTO_FREE char *character = xstrndup(start, (size_t)(rest - start));
        const size_t from = so_far.length;
        fold_add(&so_far, character);
        put(line, overlaps_a_match(folded, from, so_far.length, words) ? matched : style, character,
            strlen(character));
    }
}

static void repeat(struct area line, struct style style, const char *piece)
{
    AUTO_BUF struct buf text = {0};
    for (int i = 0; i < line.width; i++)
        buf_add(&text, piece);
    draw_text(&line, style, buf_text(&text));
}

static void titled_line(struct area line, struct style style, struct style title_style,
                        const char *title)
{
    repeat(area_take_left(&line, 2), style, "─");
    if (*title)
        draw_format(&line, title_style, " %s ", title);
    repeat(line, style, "─");
}

void draw_rule(struct area line, const char *title)
{
    titled_line(line, STYLE(TONE_QUIET), STYLE(TONE_QUIET), title);
}

struct area draw_box(struct area area, enum tone tone, const char *title)
{
    static const char *const corners[][2] = {{"╭", "╮"}, {"│", "│"}, {"╰", "╯"}};
    draw_fill(area, STYLE(TONE_PLAIN));
    struct area rest = area;
    for (int row = 0; row < area.height; row++) {
        const size_t part = row == 0 ? 0 : row < area.height - 1 ? 1 : 2;
        struct area line = area_take_top(&rest, 1);
        draw_text(&line, STYLE(tone), corners[part][0]);
        draw_right(&line, STYLE(tone), corners[part][1]);
        if (part != 1)
            titled_line(line, STYLE(tone), STYLE(tone, .bold = true), part == 0 ? title : "");
    }
    return area_inset(area, 1, 2);
}

void draw_scrollbar(struct area area, int first, int total)
{
    if (total <= area.height || area.height < 2)
        return;
    const int length = GREATER(area.height * area.height / total, 1);
    const int start = (area.height - length) * first / (total - area.height);
    struct area edge = area_take_right(&area, 1);
    for (int row = 0; edge.height > 0; row++) {
        struct area cell = area_take_top(&edge, 1);
        if (row >= start && row < start + length)
            draw_text(&cell, STYLE(TONE_QUIET), "┃");
    }
}

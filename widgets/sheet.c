#include "widgets/sheet.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LABEL_GAP = 2,
    GUTTER = 2,
};

static void add_line(struct sheet *sheet, const char *label, char *text, struct style style)
{
    sheet->lines = xreallocarray(sheet->lines, sheet->count + 1, sizeof *sheet->lines);
    sheet->lines[sheet->count++] =
        (struct sheet_line){label ? text_safe(label) : NULL, text, .style = style};
}

void sheet_fact(struct sheet *sheet, const char *label, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (*text)
        add_line(sheet, label, string_take(&text), STYLE(tone));
}

void sheet_text(struct sheet *sheet, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(sheet, NULL, xvasprintf(format, arguments), STYLE(tone));
    va_end(arguments);
}

void sheet_lines(struct sheet *sheet, enum tone tone, const char *text)
{
    while (*text) {
        const size_t length = strcspn(text, "\n");
        add_line(sheet, NULL, xstrndup(text, length), STYLE(tone));
        text += length + (text[length] != '\0');
    }
}

void sheet_gap(struct sheet *sheet)
{
    if (sheet->count && *sheet->lines[sheet->count - 1].text)
        add_line(sheet, NULL, xstrdup(""), STYLE(TONE_PLAIN));
}

void sheet_heading(struct sheet *sheet, const char *title)
{
    sheet_gap(sheet);
    add_line(sheet, NULL, xstrdup(title), STYLE(TONE_ACCENT, .bold = true));
}

void sheet_clip_last(struct sheet *sheet)
{
    if (sheet->count)
        sheet->lines[sheet->count - 1].clipped = true;
}

void sheet_link_last(struct sheet *sheet, json_t *link)
{
    if (sheet->count)
        json_keep(&sheet->lines[sheet->count - 1].link, link);
    json_decref(link);
}

void sheet_link_fact(struct sheet *sheet, const char *label, json_t *link)
{
    size_t i = 0;
    while (i < sheet->count && !text_equal(sheet->lines[i].label, label))
        i++;
    if (i < sheet->count)
        json_keep(&sheet->lines[i].link, link);
    json_decref(link);
}

void sheet_mark_target(struct sheet *sheet, size_t index)
{
    if (index < sheet->count)
        sheet->lines[index].is_target = true;
}

void sheet_append(struct sheet *sheet, const struct sheet *more)
{
    for (size_t i = 0; i < more->count; i++) {
        const struct sheet_line *line = &more->lines[i];
        add_line(sheet, line->label, xstrdup(line->text), line->style);
        sheet->lines[sheet->count - 1].clipped = line->clipped;
        sheet->lines[sheet->count - 1].is_target = line->is_target;
        sheet_link_last(sheet, json_incref(line->link));
    }
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->count; i++) {
        free(sheet->lines[i].label);
        free(sheet->lines[i].text);
        json_decref(sheet->lines[i].link);
    }
    free(sheet->lines);
    *sheet = (struct sheet){0};
}

/* Labels line up within each run of facts. */
static int indent_of(const struct sheet *sheet, size_t index)
{
    if (!sheet->lines[index].label)
        return 0;
    while (index > 0 && sheet->lines[index - 1].label)
        index--;
    int widest = 0;
    for (; index < sheet->count && sheet->lines[index].label; index++)
        widest = GREATER(widest, text_width(sheet->lines[index].label));
    return widest + LABEL_GAP;
}

static void break_line(const struct sheet_line *line, int width, struct strlist *rows)
{
    if (line->clipped)
        strlist_add(rows, line->text);
    else
        text_wrap(rows, line->text, width);
}

struct walk {
    struct area area;
    int scroll;
    bool marks_links;
    int selected;
    int *starts; /* optional: filled with the row that each line starts on */
};

static void draw_row(const struct sheet *sheet, size_t index, const char *text, bool first,
                     int indent, struct walk *walk)
{
    const struct sheet_line *line = &sheet->lines[index];
    const enum ground ground =
        walk->marks_links && (int)index == walk->selected ? GROUND_SELECTED : GROUND_PAGE;
    const enum tone label_tone = sheet->label_tone == TONE_PLAIN ? TONE_QUIET : sheet->label_tone;
    struct area rest = area_take_top(&walk->area, 1);
    if (walk->marks_links && line->link && rest.x >= GUTTER) {
        struct area whole = {rest.y, rest.x - GUTTER, 1, rest.width + GUTTER};
        draw_fill(whole, STYLE(TONE_PLAIN, ground));
        if (first)
            draw_text(&whole, STYLE(ground == GROUND_SELECTED ? TONE_STRONG : TONE_ACCENT, ground),
                      ground == GROUND_SELECTED ? "▸" : "›");
    }
    struct area label = area_take_left(&rest, indent);
    struct style style = line->style;
    style.ground = ground;
    draw_text(&label, STYLE(label_tone, ground), first && line->label ? line->label : "");
    draw_text(&rest, style, text);
}

/* Goes through the sheet as rows of the area's width, drawing those from `scroll` on that fit.
 * Returns how many rows there are. */
static int walk_through(const struct sheet *sheet, struct walk walk)
{
    int row = 0;
    int indent = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        if (!sheet->lines[i].label || !indent)
            indent = LESSER(indent_of(sheet, i), walk.area.width / 2);
        AUTO_STRLIST struct strlist rows = {0};
        break_line(&sheet->lines[i], walk.area.width - indent, &rows);
        if (walk.starts)
            walk.starts[i] = row;
        for (size_t part = 0; part < rows.count; part++)
            if (row++ >= walk.scroll && walk.area.height > 0)
                draw_row(sheet, i, rows.items[part], part == 0, indent, &walk);
    }
    return row;
}

int sheet_height(const struct sheet *sheet, int width)
{
    return walk_through(sheet, (struct walk){.area = {.width = width}});
}

int *sheet_rows(const struct sheet *sheet, int width)
{
    int *starts = xcalloc(sheet->count + 1, sizeof *starts);
    starts[sheet->count] =
        walk_through(sheet, (struct walk){.area = {.width = width}, .starts = starts});
    return starts;
}

static void draw_scrolled(const struct sheet *sheet, struct walk walk, int *scroll)
{
    const int height = sheet_height(sheet, walk.area.width);
    walk.scroll = *scroll = GREATER(LESSER(*scroll, height - walk.area.height), 0);
    walk_through(sheet, walk);
    walk.area.width++; /* the bar stands in the margin that every caller leaves */
    draw_scrollbar(walk.area, *scroll, height);
}

void sheet_draw(const struct sheet *sheet, struct area area, int *scroll)
{
    draw_scrolled(sheet, (struct walk){.area = area}, scroll);
}

void sheet_draw_links(const struct sheet *sheet, struct area area, int *scroll, int selected)
{
    draw_scrolled(sheet, (struct walk){area, .marks_links = true, .selected = selected}, scroll);
}

char *sheet_format(const struct sheet *sheet, const char *indent)
{
    struct buf all = {0};
    for (size_t i = 0; i < sheet->count; i++) {
        const struct sheet_line *line = &sheet->lines[i];
        const char *label = line->label ? line->label : "";
        AUTO_FREE char *text = text_safe(line->text);
        buf_printf(&all, "%s%s%s%*s%s", i ? "\n" : "", *text ? indent : "", label,
                   indent_of(sheet, i) - text_width(label), "", text);
    }
    return buf_take(&all);
}

void sheet_print(const struct sheet *sheet, const char *indent, FILE *to)
{
    AUTO_FREE char *text = sheet_format(sheet, indent);
    if (sheet->count)
        fprintf(to, "%s\n", text);
}

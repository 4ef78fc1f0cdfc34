#include "widgets/sheet.h"

#include "base/text.h"

#include <stdlib.h>

enum {
    LABEL_GAP = 2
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
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++)
        sheet_text(sheet, tone, "%s", lines.items[i]);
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

void sheet_append(struct sheet *sheet, const struct sheet *more)
{
    for (size_t i = 0; i < more->count; i++) {
        const struct sheet_line *line = &more->lines[i];
        add_line(sheet, line->label, xstrdup(line->text), line->style);
        sheet->lines[sheet->count - 1].clipped = line->clipped;
    }
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->count; i++) {
        free(sheet->lines[i].label);
        free(sheet->lines[i].text);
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

/* Goes through the sheet as rows of the area's width, drawing those from `scroll` on that fit.
 * Returns how many rows there are. */
static int walk(const struct sheet *sheet, struct area area, int scroll)
{
    const enum tone label_tone = sheet->label_tone == TONE_PLAIN ? TONE_QUIET : sheet->label_tone;
    int row = 0;
    int indent = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        const struct sheet_line *line = &sheet->lines[i];
        if (!line->label || !indent)
            indent = LESSER(indent_of(sheet, i), area.width / 2);
        AUTO_STRLIST struct strlist rows = {0};
        break_line(line, area.width - indent, &rows);
        for (size_t part = 0; part < rows.count; part++) {
            if (row++ < scroll || area.height == 0)
                continue;
            struct area rest = area_take_top(&area, 1);
            struct area label = area_take_left(&rest, indent);
            draw_text(&label, STYLE(label_tone), part == 0 && line->label ? line->label : "");
            draw_text(&rest, line->style, rows.items[part]);
        }
    }
    return row;
}

int sheet_height(const struct sheet *sheet, int width)
{
    return walk(sheet, (struct area){.width = width}, 0);
}

void sheet_draw(const struct sheet *sheet, struct area area, int *scroll)
{
    const int height = sheet_height(sheet, area.width);
    *scroll = GREATER(LESSER(*scroll, height - area.height), 0);
    walk(sheet, area, *scroll);
    area.width++; /* the bar stands in the margin that every caller leaves */
    draw_scrollbar(area, *scroll, height);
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

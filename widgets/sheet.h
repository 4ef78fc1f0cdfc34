/* A sheet is text to be read: headings, labelled facts and paragraphs. Details, help and dialogs
 * are sheets, and the command line prints the same ones. Zero-initialised means empty. */
#pragma once

#include "base/json.h"
#include "widgets/draw.h"

#include <stdio.h>

#define AUTO_SHEET AUTO(sheet_free)

struct sheet_line {
    char *label; /* NULL for a line that takes the whole width */
    char *text;
    struct style style;
    bool clipped;   /* cut at the edge, not wrapped */
    bool is_target; /* it stands for one of the rows that a dialog will act on */
    json_t *link;   /* optional: where the line leads, in the caller's terms */
};

struct sheet {
    struct sheet_line *lines;
    size_t count;
    enum tone label_tone; /* TONE_PLAIN means the usual, quiet one */
};

/* A fact with no text is left out. An empty label continues the fact above. */
void sheet_fact(struct sheet *sheet, const char *label, enum tone tone, const char *format, ...)
    PRINTF(4, 5);
void sheet_text(struct sheet *sheet, enum tone tone, const char *format, ...) PRINTF(3, 4);

/* Each line of the text as a line of the sheet. */
void sheet_lines(struct sheet *sheet, enum tone tone, const char *text);
void sheet_heading(struct sheet *sheet, const char *title);
void sheet_gap(struct sheet *sheet);

/* Keeps the line that was added last to one row of the screen. */
void sheet_clip_last(struct sheet *sheet);
/* Each takes the reference. The second is for the first fact with that label, if there is one. */
void sheet_link_last(struct sheet *sheet, json_t *link);
void sheet_link_fact(struct sheet *sheet, const char *label, json_t *link);

/* Says that the line at that index, if there is one, stands for a row that will be acted on. */
void sheet_mark_target(struct sheet *sheet, size_t index);

void sheet_append(struct sheet *sheet, const struct sheet *more);
void sheet_free(struct sheet *sheet);

int sheet_height(const struct sheet *sheet, int width);

/* Draws from row *scroll on, which it first brings within range. */
void sheet_draw(const struct sheet *sheet, struct area area, int *scroll);
/* The same with that line, or none for -1, as the selected one. Links are marked in the two columns
 * left of the area. */
void sheet_draw_links(const struct sheet *sheet, struct area area, int *scroll, int selected);
/* The row that each line starts on, and then the height. The caller frees the result. */
int *sheet_rows(const struct sheet *sheet, int width);

/* Sanitised, and not wrapped. The caller frees the text, which has no final line break. */
char *sheet_format(const struct sheet *sheet, const char *indent);
void sheet_print(const struct sheet *sheet, const char *indent, FILE *to);

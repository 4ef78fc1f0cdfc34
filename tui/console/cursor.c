#include "tui/console/cursor.h"

#include <stdlib.h>

enum {
    NONE = -1
};

/* The first line with a link after `from`, going that way. */
static int next_link(const struct sheet *sheet, int from, int step)
{
    for (int line = from + step; line >= 0 && line < (int)sheet->count; line += step)
        if (sheet->lines[line].link)
            return line;
    return NONE;
}

static int selected_line(const struct cursor *cursor, const struct sheet *sheet)
{
    int found = NONE;
    for (int line = 0, seen = 0; line < (int)sheet->count && seen <= cursor->repeat; line++) {
        if (link_equal(sheet->lines[line].link, cursor->link)) {
            found = line;
            seen++;
        }
    }
    return found == NONE && cursor->never_empty ? next_link(sheet, NONE, 1) : found;
}

json_t *cursor_link(const struct cursor *cursor, const struct sheet *sheet)
{
    const int line = selected_line(cursor, sheet);
    return line == NONE ? NULL : sheet->lines[line].link;
}

void cursor_select(struct cursor *cursor, const struct sheet *sheet, int line)
{
    json_keep(&cursor->link,
              line >= 0 && line < (int)sheet->count ? sheet->lines[line].link : NULL);
    cursor->repeat = 0;
    for (int above = 0; cursor->link && above < line; above++)
        cursor->repeat += link_equal(sheet->lines[above].link, cursor->link);
    cursor->moved = true;
}

void cursor_move(struct cursor *cursor, const struct sheet *sheet, int rows)
{
    const int line = selected_line(cursor, sheet);
    const int next = next_link(sheet, line, rows > 0 ? 1 : -1);
    if (abs(rows) == 1 && next != NONE) {
        cursor_select(cursor, sheet, next);
    } else if (rows == -FAR || (rows == -1 && line != NONE)) {
        cursor_select(cursor, sheet, NONE);
        cursor->scroll = 0;
    } else {
        if (rows == FAR)
            cursor_select(cursor, sheet, next_link(sheet, (int)sheet->count, -1));
        cursor->scroll = GREATER(LESSER(cursor->scroll + rows, FAR), 0);
        cursor->moved = cursor->was_seen = false;
    }
}

/* Keys must not act on a row that cannot be seen. If the person scrolls the selection out of view,
 * the nearest visible link is selected. Nothing else changes the selection: if a notice or new
 * lines push it out, the view scrolls after it, and if its link disappears, nothing is selected. */
static int keep_in_view(struct cursor *cursor, const struct sheet *sheet, const int *rows,
                        int height)
{
    int line = selected_line(cursor, sheet);
    if (line != NONE && (cursor->moved || cursor->was_seen)) {
        const int end = cursor->moved ? rows[line + 1] : rows[line] + 1;
        cursor->scroll = LESSER(GREATER(cursor->scroll, end - height), rows[line]);
    }
    cursor->scroll = GREATER(LESSER(cursor->scroll, rows[sheet->count] - height), 0);
    if (line == NONE && (cursor->scroll == 0 || cursor->was_seen))
        return NONE;
    const int step = line == NONE || rows[line] < cursor->scroll ? 1 : -1;
    const int was = line;
    if (line == NONE)
        line = next_link(sheet, NONE, 1);
    while (line != NONE && (rows[line] < cursor->scroll || rows[line] >= cursor->scroll + height))
        line = next_link(sheet, line, step);
    if (line != was && line != NONE)
        cursor_select(cursor, sheet, line);
    cursor->moved = false;
    cursor->was_seen = cursor->link && line != NONE;
    return line == NONE ? was : line;
}

void cursor_draw(struct cursor *cursor, const struct sheet *sheet, struct area area,
                 struct click_targets *click_targets)
{
    int *rows = sheet_rows(sheet, area.width);
    const int selected = keep_in_view(cursor, sheet, rows, area.height);
    sheet_draw_links(sheet, area, &cursor->scroll, selected);
    for (int line = next_link(sheet, NONE, 1); line != NONE; line = next_link(sheet, line, 1))
        for (int row = GREATER(rows[line] - cursor->scroll, 0);
             row < LESSER(rows[line + 1] - cursor->scroll, area.height); row++)
            click_targets_add(click_targets, (struct area){area.y + row, 0, 1, 0},
                              area.x + area.width, CLICK_VIEW, line);
    free(rows);
}

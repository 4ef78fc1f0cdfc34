/* The selection and scroll position in a sheet that has links. The selection is a link and not a
 * line, so it stays on its row as the sheet is made afresh. Zero-initialised is the top, with
 * nothing selected.
 */
#pragma once

#include "tui/console/view.h"
#include "widgets/sheet.h"

struct cursor {
    json_t *link;
    int repeat; /* how many lines above it have the same link */
    int scroll;
    bool moved;       /* the selection has yet to be brought into view */
    bool was_seen;    /* it was in view, and the user has not scrolled since */
    bool never_empty; /* select the first link by default */
};

/* The selected line's link as the sheet now has it, or NULL. The sheet owns it. */
json_t *cursor_link(const struct cursor *cursor, const struct sheet *sheet);

/* One row goes to the next link, and past the last one scrolls. More rows only scroll. */
void cursor_move(struct cursor *cursor, const struct sheet *sheet, int rows);
void cursor_select(struct cursor *cursor, const struct sheet *sheet, int line);

/* Each link in view becomes a CLICK_VIEW with its line's number. */
void cursor_draw(struct cursor *cursor, const struct sheet *sheet, struct area area,
                 struct click_targets *click_targets);

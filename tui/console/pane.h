/* A list's live state: its rows, filter and marks. */
#pragma once

#include "tui/console/view.h"
#include "tui/console/window.h"

/* Counting all the events that a filter matches can take seconds. */
enum {
    LOG_MOST_COUNTED = 1000
};

struct pane {
    struct view view;
    struct window window;
    char *scope; /* the filter of the link that opened it, which typing only narrows */

    char *typed; /* the filter as the person wrote it */
    char *typed_before;
    struct error filter_error; /* while set, the rows are those of the last good filter */
    struct strlist words;      /* to pick out in the rows */

    json_t *marks; /* rows by key, as they were when marked */
    struct api_call *marking;
    struct error marking_error;
    size_t marks_dropped; /* by a new filter, until the console has said so */

    struct poller counter;
    char *counted_filter;
    int64_t matching; /* -1 until counted */
    int64_t total;

    bool unseen; /* the rows for the latest filter and order have not been drawn yet */
    int width;
};

struct view *pane_new(struct api *api, const struct screen *screen, const char *scope,
                      const char *title);
/* NULL if the view is of another kind. */
struct pane *pane_of(struct view *view);

/* A filter that differs from the present one drops the marks. */
void pane_set_filter(struct pane *pane, const char *typed, bool keep_selection);

/* Sorts by the next column on screen that can be sorted by. */
void pane_next_sort(struct pane *pane);

void pane_toggle_mark(struct pane *pane);
void pane_mark_all(struct pane *pane);
void pane_clear_marks(struct pane *pane);

/* The marked rows, as fresh as they are known. The caller owns the list. */
json_t *pane_marked_rows(const struct pane *pane);

/* In a search, the only match of that resource; in any other list, the only row. -1 if there are
 * none or several. */
int pane_only_row(const struct pane *pane, const struct resource *resource);

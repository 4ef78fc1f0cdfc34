/* A screen's live state: its rows, filter, marks and details. It is kept while others are shown. */
#pragma once

#include "tui/console/details.h"
#include "tui/console/window.h"

struct pane {
    const struct screen *screen;
    struct window window;
    struct details details;

    char *typed; /* the filter as the person wrote it */
    char *typed_before;
    struct error filter_error; /* while set, the rows are those of the last good filter */
    struct strlist words;      /* to pick out in the rows */

    json_t *marks; /* rows by key, as they were when marked */
    struct api_call *marking;
    struct error marking_error;

    struct poller counter;
    char *counted_filter;
    int64_t matching; /* -1 until counted */
    int64_t total;

    bool unseen; /* the rows for the latest question have not been drawn yet */
    int width;
};

/* Fills in a zeroed pane, which must not move afterwards. */
void pane_start(struct pane *pane, struct api *api, const struct screen *screen);
void pane_stop(struct pane *pane);

/* Sends whatever requests are due. */
void pane_work(struct pane *pane);

/* Rows of that resource may have changed; NULL stands for every resource. */
void pane_outdate(struct pane *pane, const char *resource);

void pane_set_filter(struct pane *pane, const char *typed, bool keep_selection);

/* Sorts by the next column on screen that can be sorted by. */
void pane_next_sort(struct pane *pane);

void pane_toggle_mark(struct pane *pane);
void pane_mark_all(struct pane *pane);
void pane_clear_marks(struct pane *pane);

/* The marked rows, as fresh as they are known. The caller owns the list. */
json_t *pane_marked_rows(const struct pane *pane);

/* What the person sees is what their keys would act on. */
bool pane_is_ready(const struct pane *pane);

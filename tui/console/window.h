/* The rows of a list that the console holds: those on screen and a few screens either side, never
 * the fleet. The selection is a key, not a position. Each refresh asks for the rows around that
 * key, so it stays on its row wherever the row moves. */
#pragma once

#include "api/model/resource.h"
#include "tui/console/poller.h"

enum aim {
    AIM_SELECTION,
    AIM_START,
    AIM_END,
};

struct window {
    const struct resource *resource;
    char *filter; /* as the portal takes it */
    struct sort sort;
    int height; /* rows on screen, kept up by whoever draws them */

    bool following; /* a log that keeps its end in view, with no selection */
    char *ceiling;  /* for a log that is paused: the last key to be shown */

    json_t *rows;
    bool more_before;
    bool more_after;
    json_t *more_kinds;   /* for a search: the kinds that have more matches than these */
    int64_t pruned_until; /* rows up to then may have been deleted or archived; 0 if none was */
    int top;
    int selected;
    bool selected_left; /* the filter no longer matches it; it stays until the selection moves */
    bool chosen;        /* the person put the selection there */

    bool answered; /* the rows are for this filter and order */
    bool must_ask;
    bool prefers_selection; /* at the start, stay on the selected row if it is in view */
    enum aim aim;
    int pending_moves; /* moves that ran past the rows held */
    unsigned generation;
    unsigned asked_generation;
    enum aim asked_aim;
    json_t *asked_row; /* the selection when it asked */
    struct poller poller;
};

/* Fills in a zeroed window, which must not move afterwards. */
void window_start(struct window *window, struct api *api, const struct resource *resource,
                  bool following);
void window_stop(struct window *window);

/* Sends whatever request is due. Call it on every turn of the loop while the rows are shown. */
void window_work(struct window *window);

/* A new filter selects its first row, unless `keep_selection`. */
void window_set_filter(struct window *window, const char *filter, bool keep_selection);
void window_set_sort(struct window *window, struct sort sort);
void window_set_height(struct window *window, int height);

void window_move(struct window *window, int rows);
/* One of the rows that are held. */
void window_select(struct window *window, int index);
void window_jump(struct window *window, enum aim end);
void window_follow(struct window *window);
void window_pause(struct window *window);

/* NULL if there is none. */
json_t *window_selected(const struct window *window);

/* No filter, order or move is waiting for the portal. */
bool window_is_settled(const struct window *window);

/* The filter matches the selected row and no other. */
bool window_is_single(const struct window *window);

/* Adds the path of the window's list, with its filter and order. */
void window_add_path(const struct window *window, int limit, struct buf *path);

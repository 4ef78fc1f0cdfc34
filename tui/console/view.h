/* A view fills the body of the console: a list, or a page. Views form a stack, from a tab's own up
 * through the links that were followed, and each keeps its position while it is covered. */
#pragma once

#include "tui/command/screen.h"
#include "widgets/draw.h"

/* The areas of the last frame that can be clicked. Zero-initialised means none. */
enum click_kind {
    CLICK_KEY,   /* the value is a key to press */
    CLICK_CRUMB, /* how many views to go back */
    CLICK_VIEW,  /* the value goes to the top view's `click` */
};

struct click_target {
    struct area area;
    enum click_kind kind;
    int value;
};

struct click_targets {
    struct click_target *items;
    size_t count;
};

/* The first line of `from`, up to the column `end`. */
void click_targets_add(struct click_targets *click_targets, struct area from, int end,
                       enum click_kind kind, int value);
/* NULL if there is none there. */
const struct click_target *click_targets_find(const struct click_targets *click_targets, int y,
                                              int x);
void click_targets_clear(struct click_targets *click_targets);

struct console;
struct view;

enum {
    FAR = 1 << 20 /* a move to either end */
};

struct view_kind {
    /* Sends whatever requests are due. Called only for the view on top. */
    void (*work)(struct view *view);
    /* Rows of that resource may have changed; NULL stands for every resource. */
    void (*invalidate)(struct view *view, const char *resource);
    void (*draw)(struct view *view, struct console *console, struct area area);
    void (*move)(struct view *view, int rows);
    /* A click on what `draw` gave that number as a CLICK_VIEW. True if it should be opened. */
    bool (*click)(struct view *view, int target);
    /* New links, or NULL: where Enter leads, and the row that the whole view is about. */
    json_t *(*selected)(struct view *view);
    json_t *(*subject)(const struct view *view); /* optional */
    /* True once the rows on screen are the ones that keys would act on. */
    bool (*is_ready)(const struct view *view);
    /* Frees the view, except for its title. */
    void (*free)(struct view *view);
};

/* The first member of each kind's struct. */
struct view {
    const struct view_kind *kind;
    const struct screen *screen;
    char *title;        /* its breadcrumb */
    struct view *below; /* NULL for a tab's own */
};

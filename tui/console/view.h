/* A view fills the body of the console: a list, or a page. Views form a stack, from a tab's own up
 * through the links that were followed, and each keeps its position while it is covered. */
#pragma once

#include "tui/command/screen.h"
#include "widgets/draw.h"

/* The areas of the last frame that can be clicked. Zero-initialised means none. */
enum spot_kind {
    SPOT_KEY,   /* the value is a key to press */
    SPOT_CRUMB, /* how many views to go back */
    SPOT_VIEW,  /* the view on top knows */
};

struct spot {
    struct area area;
    enum spot_kind kind;
    int value;
};

struct spots {
    struct spot *items;
    size_t count;
};

/* The first line of `from`, up to the column `end`. */
void spots_add(struct spots *spots, struct area from, int end, enum spot_kind kind, int value);
/* NULL if there is none there. */
const struct spot *spots_find(const struct spots *spots, int y, int x);
void spots_clear(struct spots *spots);

struct console;
struct view;

enum {
    FAR = 1 << 20 /* a move to either end */
};

struct view_kind {
    /* Sends whatever requests are due. Only the view on top works. */
    void (*work)(struct view *view);
    /* Rows of that resource may have changed; NULL stands for every resource. */
    void (*outdate)(struct view *view, const char *resource);
    void (*draw)(struct view *view, struct console *console, struct area area);
    void (*move)(struct view *view, int rows);
    /* A click on what `draw` gave that number as a SPOT_VIEW. True if it should be opened. */
    bool (*click)(struct view *view, int spot);
    /* New links, or NULL: where Enter leads, and the row that the whole view is about. */
    json_t *(*selected)(struct view *view);
    json_t *(*subject)(const struct view *view); /* optional */
    /* What the person sees is what their keys would act on. */
    bool (*is_ready)(const struct view *view);
    /* Frees the view's own, but not its title. */
    void (*free)(struct view *view);
};

/* The first member of each kind's struct. */
struct view {
    const struct view_kind *kind;
    const struct screen *screen;
    char *title;        /* its breadcrumb */
    struct view *below; /* NULL for a tab's own */
};

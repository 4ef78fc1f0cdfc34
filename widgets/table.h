/* A table of JSON rows. Column widths follow the screen and never the rows, so nothing shifts as
 * rows come and go. */
#pragma once

#include "base/json.h"
#include "widgets/draw.h"

struct cell {
    char *text; /* the table frees it */
    enum tone tone;
};

struct cell_source {
    const json_t *row;
    const char *field;
    int width;
    int64_t now;
};

struct column {
    const char *title; /* NULL ends the list */
    const char *field;
    int min_width;
    int max_width; /* 0 for no limit */
    int grow;      /* its share of spare columns */
    int rank;      /* on a narrow screen the highest is left out first, and 0 never is */
    bool right;
    enum tone tone;
    struct cell (*format)(const struct cell_source *source); /* optional */
};

struct row_look {
    bool marked;
    bool faded;
};

struct table {
    const struct column *columns;
    const json_t *rows;
    int first;    /* the row at the top */
    int selected; /* -1 for none */
    bool bare;    /* no titles, and no room for marks */
    const char *sort_field;
    bool descending;
    const struct strlist *words; /* optional: folded text to pick out */
    int64_t now;
    struct row_look (*look)(const void *context, const json_t *row); /* optional */
    const void *context;
};

void table_draw(const struct table *table, struct area area);

bool table_shows_column(const struct column *columns, size_t index, int screen_width);

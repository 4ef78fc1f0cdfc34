/* One row of separated text, split by libcsv. base/tabular/records.h reads whole files with it. */
#pragma once

#include "base/buf.h"
#include "base/tabular/input.h"

#include <csv.h>

struct cells {
    struct csv_parser parser;
    struct buf text; /* every cell, each with its terminator */
    size_t *starts;
    size_t count;
    size_t capacity;
    size_t filled; /* cells up to the last that is not empty */
    size_t bytes;  /* what the row has taken of the file so far */
    bool complete;
    bool after_return;
    int64_t lines_done;
    int64_t line; /* where the row starts, from 1 */
};

void cells_init(struct cells *cells, char separator);
void cells_free(struct cells *cells);

/* From here on, a quoted cell that does not end properly is an error. */
void cells_be_strict(struct cells *cells);

/* Takes bytes off the front of the text until a row is `complete` or none are left; a complete
 * row is dropped first. Empty text is the end of the file. */
bool cells_feed(struct cells *cells, struct piece *text, struct error *err);

/* Without the spaces around it; "" past the end of the row. */
const char *cells_at(const struct cells *cells, size_t index);

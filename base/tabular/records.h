/* A table as people save it, read row by row: split by commas, semicolons or tabs, with titles
 * above the header, empty rows, and columns in any order. */
#pragma once

#include "base/tabular/input.h"

#include <stdint.h>

enum {
    HEADER_WITHIN_BYTES = 1 << 16,
    HEADER_WITHIN_LINES = 100,
};

struct heading {
    /* Its spellings, best first: "email|mail|email address". Case, accents, spaces, punctuation
     * and a closing note in brackets do not count, so "cost" also finds "Cost ($)". NULL leaves
     * the column out of a layout. */
    const char *names;
    bool required;
};

/* One kind of table. A column is an index into its headings. */
struct layout {
    const struct heading *headings;
    size_t count;
};

enum next_record {
    RECORD_READ,
    RECORD_END,
    RECORD_FAILED,
};

struct records;

/* Finds the header: the first row that has all that one of the layouts requires. The first such
 * layout is the file's. The input and the layouts must outlive the result. */
struct records *records_open(struct input *input, const struct layout *layouts, size_t count,
                             struct error *err);
void records_close(struct records *records);

/* The index of the layout that was found. */
size_t records_layout(const struct records *records);
char records_separator(const struct records *records);

/* The column's header as the file spells it, or NULL if the file lacks the column. */
const char *records_heading(const struct records *records, size_t column);

/* The value in a `key,value` row above the header, or NULL. Names are as in a heading. The value
 * has not been checked to be UTF-8. */
const char *records_title(const struct records *records, const char *names);

/* Steps to the next row, past empty ones and repeats of the header. A row with more cells than
 * the header, or with a cell of the layout that is not UTF-8, is an error. */
enum next_record records_next(struct records *records, struct error *err);

/* The row's cell without the spaces around it, or "". Valid until the next step. */
const char *records_cell(const struct records *records, size_t column);

/* The same by position, for a footer that does not keep to the columns. */
size_t records_width(const struct records *records);
const char *records_cell_at(const struct records *records, size_t position);

/* True if the row stops before the header does, as the last one of a truncated file may. */
bool records_row_is_short(const struct records *records);

/* The line on which the row starts, from 1. */
int64_t records_line(const struct records *records);

/* Puts "FILE, line N: " before the error's cause, and returns false. */
bool records_blame(const struct records *records, struct error *err);

/* What is compared of a header. The caller frees the result. */
char *records_name_key(const char *name);

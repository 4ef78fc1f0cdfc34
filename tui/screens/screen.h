/* A screen is data: a resource, its columns, and what its details show. The console has one
 * implementation for all of them. */
#pragma once

#include "tui/describe/describe.h"
#include "widgets/table.h"

/* Rows of another resource, shown under a row's details. */
struct related {
    const char *title; /* NULL ends the list */
    const struct resource *resource;
    char *(*filter)(const json_t *row);
    const char *sort;
    int limit;
    describe_fn *describe;
};

enum {
    MOST_RELATED = 4
};

struct screen {
    char key;
    const char *title;
    const struct resource *resource;
    const struct column *columns;
    const char *title_field;  /* what to call a row */
    const char *device_field; /* optional: the id of the device that R and H act on */
    bool is_log;              /* rows only ever arrive at the end, and the screen follows them */
    int64_t refresh;          /* optional: how often, for rows that change with no event */
    const struct related *related;
    const char *examples; /* of filters */
    const char *when_empty;
};

extern const struct screen devices_screen, users_screen, vms_screen, sessions_screen,
    enrollments_screen, audit_screen;

extern const struct screen *const screens[];
extern const size_t screen_count;

/* The few columns of the audit strip under the other screens. */
extern const struct column strip_columns[];

/* By title or resource, in any case; NULL if there is none. */
const struct screen *screen_named(const char *name);

/* Formats for columns. */
struct cell cell_age(const struct cell_source *source);
struct cell cell_time_left(const struct cell_source *source);
struct cell cell_status(const struct cell_source *source);
struct cell cell_tally(const struct cell_source *source);

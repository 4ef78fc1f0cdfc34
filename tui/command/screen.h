/* A screen is data: a resource, its columns, and what a row's page shows. The console has one list
 * and one page for all of them. */
#pragma once

#include "api/model/resource.h"
#include "tui/command/describe.h"
#include "widgets/table.h"

/* A part of a page that is fetched by itself, and kept live. It is either rows of another resource,
 * each of which links to its own page, or any other reply. */
struct section {
    const char *title;     /* "" for none; NULL ends the list */
    bool leads;            /* it stands above the row's own facts */
    enum permit permit;    /* besides the resource's */
    describe_fn *describe; /* one row, or the whole reply */

    const struct resource *resource;
    char *(*filter)(const json_t *row);
    const char *sort;
    int limit;
    int64_t refresh; /* optional: how often, for rows that change with no event */

    char *(*path)(const json_t *row); /* in place of those four */
    const struct resource *watches;   /* optional: only its changes call for the reply again */
    const char
        *slow_path; /* optional: fetched later and less often, and added to the reply as "slow" */
};

/* A field that holds the key of another resource's row. The fact with that label links there. */
struct reference {
    const char *label; /* NULL ends the list */
    const char *field;
    const struct resource *resource;
};

struct screen {
    char key; /* 0 for one that has no tab */
    const char *title;
    const struct resource *resource;
    const struct column
        *columns;            /* NULL for a screen that is one page, made of its sections alone */
    const char *title_field; /* what to call a row */
    bool is_log;             /* rows only ever arrive at the end, and the screen follows them */
    int64_t refresh;         /* optional: how often, for rows that change with no event */
    const struct reference *references;
    const struct section *sections;
    const char *lead;     /* optional: a page's first line */
    const char *examples; /* of filters */
    const char *when_empty;
};

#define REFERENCES(...) ((const struct reference[]){__VA_ARGS__, {0}})

extern const struct screen overview_screen, search_screen, devices_screen, users_screen, vms_screen,
    sessions_screen, enrollments_screen, admins_screen, audit_screen, spend_screen, hosts_screen,
    stragglers_screen;
/* A person's laptops, to choose the one to revoke. It is not among `screens`. */
extern const struct screen choice_screen;
extern const struct screen *const screens[];
extern const size_t screen_count;

/* The few columns of the audit strip under the other screens. */
extern const struct column strip_columns[];

/* By title or resource, in any case; NULL if there is none. */
const struct screen *screen_named(const char *name);
/* What the console calls a kind of search result. */
const char *kind_in_words(const char *kind);
/* The field of the screen's rows that holds a key of that resource, or NULL. */
const char *screen_field_for(const struct screen *screen, const struct resource *resource);

/* Formats for columns. */
struct cell cell_age(const struct cell_source *source);
struct cell cell_time_left(const struct cell_source *source);
struct cell cell_status(const struct cell_source *source);
struct cell cell_tally(const struct cell_source *source);

json_t *link_to_row(const struct resource *resource, json_t *row);
/* Its row has only the key. NULL if that is "". */
json_t *link_to_key(const struct resource *resource, const char *key);
/* `resource` is its name. */
json_t *link_to_rows(const char *resource, const char *filter, const char *title);

/* The name of its resource. */
const char *link_resource(const json_t *link);
/* NULL for a link to rows. */
json_t *link_row(const json_t *link);
const char *link_filter(const json_t *link);
const char *link_title(const json_t *link);
/* True if both lead to the same place, however the row has changed. */
bool link_equal(const json_t *a, const json_t *b);

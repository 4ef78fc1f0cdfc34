/* A screen is data: a resource, its columns, and what a row's page shows. The console has one list
 * and one page for all of them. */
#pragma once

#include "api/model/resource.h"
#include "tui/command/describe.h"
#include "widgets/table.h"

struct api;
struct view;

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

    char *(*path)(const json_t *row); /* in place of those five */
    const struct resource *watches;   /* optional: only its changes call for the reply again */

    /* Optional: fetched later and less often, and added to the reply as "slow". */
    const char *slow_path;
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
    unsigned start_screen_of; /* optional: the console opens here for exactly these role bits */

    const char *noun;             /* optional: what to call a row, if not the resource's singular */
    const char *irregular_plural; /* optional */
    const char *title_field;      /* the field that names a row */
    const char *placeholder;      /* optional: an option value, such as EMAIL, that names a row */
    bool completes_title;         /* the `:` prompt completes `title_field`, and not the key */

    /* The list. With no columns, the screen is one page that is made of its sections alone. */
    const struct column *columns;
    bool is_log;          /* rows only ever arrive at the end, and the screen follows them */
    bool can_mark;        /* several rows can be marked for one command */
    int64_t refresh;      /* optional: how often, for rows that change with no event */
    const char *examples; /* of filters */
    const char *when_empty;

    /* A row's page. */
    describe_fn *describe; /* optional: in place of listing every field */
    const struct reference *references;
    const struct section *sections;
    const char *lead; /* optional: the first line */

    /* Optional: a view of its own, in place of list and page. `filter` is a link's, or "". */
    struct view *(*new_view)(struct api *api, const char *filter, const char *title);
};

#define REFERENCES(...) ((const struct reference[]){__VA_ARGS__, {0}})

/* Those of every feature, ended by NULL. See tui/features.c. */
extern const struct screen *const screens[];

/* By title or resource, in any case; NULL if there is none. */
const struct screen *screen_named(const char *name);
/* The screen of the resource with that singular, such as "device"; NULL if there is none. */
const struct screen *screen_of_kind(const char *kind);
/* What the console calls a row of that kind: "laptop" for "device". */
const char *kind_in_words(const char *kind);
/* The field of the screen's rows that holds a key of that resource, or NULL. */
const char *screen_field_for(const struct screen *screen, const struct resource *resource);

/* Formats for columns. */
struct cell cell_age(const struct cell_source *source);
struct cell cell_time_left(const struct cell_source *source);
struct cell cell_status(const struct cell_source *source);
struct cell cell_tally(const struct cell_source *source);

/* A link is where a line of a sheet or a row of a list leads: to one row, or to the rows that match
 * a filter. The caller owns each new link. */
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

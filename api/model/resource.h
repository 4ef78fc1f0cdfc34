/* One descriptor per kind of row. It drives the portal's SQL, the filter language, the command
 * line's printer and the console's list screen. Field names are part of the API. */
#pragma once

#include "api/model/role.h"

enum field_kind {
    FIELD_TEXT,
    FIELD_CHOICE, /* one of `choices` */
    FIELD_NUMBER,
    FIELD_TIME, /* RFC 3339, or null */
    FIELD_JSON, /* a list or an object */
};

enum field_trait {
    FIELD_SORTS = 1 << 0,
    FIELD_FILTERS = 1 << 1,  /* as `field:value` */
    FIELD_SEARCHED = 1 << 2, /* by a bare word */
    FIELD_BRIEF = 1 << 3,    /* a column of `-o table` */
    FIELD_AHEAD = 1 << 4,    /* a time that lies ahead: `2h` counts from now on */
};

struct field {
    const char *name;
    const char *label;
    enum field_kind kind;
    unsigned traits;
    const char *alias;          /* optional shorter name for filters and sorting */
    const char *const *choices; /* ended by NULL */
    const char *id_prefix;      /* for a field that holds an id, where people might put a name */
};

enum word_match {
    MATCH_ANYWHERE,
    MATCH_WORD_START,
};

struct resource {
    const char *name; /* plural, as in its path /v1/NAME */
    const char *singular;
    const char *key;      /* the field that names a row for good */
    const char *named_by; /* optional: what else people may call a row, in words */
    const char *default_sort;
    enum permit permit;
    enum word_match word_match;
    const struct field *fields;
    size_t field_count;
    /* For a search: the resources that it looks through, ended by NULL. Its filter is theirs, and
     * it has one page in one order. */
    const struct resource *const *spans;
};

extern const struct resource devices_resource, users_resource, admins_resource, events_resource;
extern const struct resource vms_resource, sessions_resource, enrollments_resource;
extern const struct resource hosts_resource;

/* The generations of the portal's authority, and the holders who are not yet on the newest. */
extern const struct resource authorities_resource, stragglers_resource;

/* A line of a device's receipt, which has no list of its own. */
extern const struct resource receipts_resource;
/* A part of the work with Google Cloud. */
extern const struct resource sources_resource;
/* What a search finds, and a line of the overview. */
extern const struct resource matches_resource, concerns_resource;

/* The most rows in a page, and the most devices in one change. */
enum {
    PAGE_MAX_ROWS = 1000
};

/* By name or alias; NULL if there is none. */
const struct field *resource_field(const struct resource *resource, const char *name);

/* What people type for the field: its alias, if it has one. */
const char *field_short_name(const struct field *field);

/* "a, b, c": the fields that have the trait. The caller frees the result. */
char *resource_field_names(const struct resource *resource, enum field_trait trait);

/* A row's key as text. The caller frees the result. */
char *resource_key(const struct resource *resource, const json_t *row);

struct sort {
    const struct field *field;
    bool descending;
};

/* Reads "field" or "-field"; NULL or "" is the default order. */
bool sort_parse(const struct resource *resource, const char *text, struct sort *sort,
                struct error *err);
char *sort_format(struct sort sort);

/* Reading any resource: the one place that applies role scope, filter, order and cursor. */
#pragma once

#include "api/model/filter.h"
#include "portal/db/store.h"

/* Which rows. */
struct selection {
    const struct resource *resource;
    const struct filter *filter; /* may be NULL */
    const char *teams;           /* a JSON list of the only teams to be seen; NULL for all */

    /* The rest is set inside portal/query/. */
    bool read_whole;       /* every match will be read, and not just a page */
    bool prefilters;       /* see `struct where` */
    const char *shortlist; /* a JSON list of the row ids of all the matches */
};

enum page_place {
    PAGE_FIRST,
    PAGE_LAST,
    PAGE_AFTER,  /* a cursor */
    PAGE_BEFORE, /* a cursor */
    PAGE_AROUND, /* the row with that key, wherever it now sorts */
};

struct page_request {
    struct sort sort;
    enum page_place place;
    const char *at;
    int64_t limit;
};

/* {"rows": [...], "previous": cursor or null, "next": cursor or null}. Around a row that the
 * filter leaves out there is also "anchor": {"row": ..., "index": where it would stand}. */
json_t *store_page(struct store *store, const struct selection *selection,
                   const struct page_request *request, struct error *err);

bool store_count(struct store *store, const struct selection *selection, int64_t *count,
                 struct error *err);
/* The same, but it stops counting at `most`. */
bool store_count_up_to(struct store *store, const struct selection *selection, int64_t most,
                       int64_t *count, struct error *err);

/* The first rows that match a filter of ours, as a list that the caller owns. NULL is the default
 * order. */
json_t *store_first_rows(struct store *store, struct selection selection, const char *filter,
                         const char *sort, int64_t limit, struct error *err);

/* The row with that key, or ERROR_NOT_FOUND. */
json_t *store_row(struct store *store, const struct selection *selection, const char *key,
                  struct error *err);

/* Adds the keys of up to `limit` rows that people might mean by the text. */
bool store_keys_named(struct store *store, const struct resource *resource, const char *text,
                      int64_t limit, struct strlist *keys, struct error *err);

/* How many of the rows have that time in each of the last `days` spans of 24 hours: a list of
 * numbers, the oldest first. The caller owns it. */
json_t *store_trend(struct store *store, const struct selection *selection,
                    const struct field *time, int64_t days, struct error *err);

/* Adds `pruned` to the reply if rows that were deleted for their age could have matched the filter.
 */
bool store_describe_pruned(struct store *store, const struct resource *resource,
                           const struct filter *filter, json_t *reply, struct error *err);

/* For a row that was not found: says in the error if it may have been deleted for its age. */
void store_advise_pruned(struct store *store, const struct resource *resource, struct error *err);

/* A selection as the FROM and WHERE of a query. */
#pragma once

#include "portal/query/list.h"
#include "portal/query/table.h"

#define AUTO_WHERE AUTO(where_free)

struct where {
    struct buf sql;    /* " FROM ... WHERE ...", ready for " AND ..." */
    const char *rowid; /* the name for the row id by which this FROM is quick to order */
    struct sql_value *values;
    size_t value_count;
    struct strlist texts; /* what the values point to */

    /* The filter has only words, and the index has many rows for them. If the selection
     * `prefilters`, a row is then fetched only if the index lists its id. */
    bool has_common_words;
};

/* Call where_free whatever the result. */
bool where_build(struct where *where, struct store *store, const struct selection *selection,
                 struct error *err);

/* For reading in row id order: adds the span of row ids that the filter's times lie in, so that
 * SQLite walks that span and does not sort every row of the period. It selects the same rows.
 * `start` is the row id that reading starts from, and may lie beyond the last. */
bool where_narrow_by_time(struct where *where, struct store *store,
                          const struct selection *selection, int64_t start, bool descending,
                          struct error *err);

/* If only a few rows match, sets *shortlist, which the caller frees, for the selection. Finding
 * them in the table's own order is several times quicker than trying every row in the order of a
 * page. */
bool where_shortlist(struct store *store, const struct selection *selection, char **shortlist,
                     struct error *err);

/* Starts the query "SELECT columns FROM ... WHERE ...". `where` must outlive it. */
struct rows where_select(struct store *store, const char *columns, const struct where *where);

/* Binds a copy of the value to the next "?". */
void where_bind(struct where *where, struct sql_value value);
void where_free(struct where *where);

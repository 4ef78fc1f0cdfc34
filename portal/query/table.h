/* How a resource is stored. Each feature describes its own tables in its store file. */
#pragma once

#include "api/model/resource.h"
#include "base/buf.h"
#include "portal/db/sql.h"

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})
#define CONDITIONS(...) .conditions = ((const char *const[]){__VA_ARGS__, NULL})
#define IF_POSITIVE ">0"

/* The status of a row that has `state` and `cert_expires`. */
#define CERTIFICATE_STATUS                                                                         \
    "(CASE WHEN state = 'active' AND cert_expires <= now() THEN 'expired' ELSE state END)"
#define CERTIFICATE_STATUS_CONDITIONS                                                              \
    CONDITIONS("active", "state = 'active' AND cert_expires > now()", "expired",                   \
               "state = 'active' AND cert_expires <= now()", "held", "state = 'held'", "revoked",  \
               "state = 'revoked'")

/* A field whose SQL is not simply the column of its name. */
struct column {
    const char *field; /* NULL ends the list */
    const char *value;
    const char *folded; /* an indexed column that holds the value folded, to sort by */
    /* Pairs of a value and an SQL condition that an index can serve, ended by NULL. For a choice,
     * the condition replaces the comparison with that value. For a number, the value is
     * IF_POSITIVE, and the condition is tested first whenever the filter excludes 0. */
    const char *const *conditions;
};

struct table {
    const struct resource *resource; /* whose name is the table's */
    const char *rowid;
    bool has_gaps;                /* in its row ids, so that their range is not their count */
    const struct column *columns; /* optional */

    /* If set, this column holds the row as JSON, all but its `hash`. */
    const char *document;

    /* NAME_index is a full-text index of its searched fields: of words if the resource matches at
     * the start of a word, of trigrams if not. */
    bool indexed;

    /* It is large, and its sort orders are unrelated to its row order: see where_shortlist. */
    bool shortlisted;

    /* Retention deletes its old rows: see store_describe_pruned. */
    bool is_pruned;

    /* Optional: selects the keys of the rows that people call ?1, at most ?2. */
    const char *named;

    /* The row's folded team, for roles that see only their own teams. */
    const char *team;
};

/* Every table, ended by NULL. The program defines this. */
extern const struct table *const feature_tables[];

const struct table *table_of(const struct resource *resource);

/* SQL for the field's value, and for what it sorts by. */
const char *table_value(const struct table *table, const struct field *field);
const char *table_order(const struct table *table, const struct field *field);

/* The condition that selects the rows with that choice, if the column has one; else NULL. */
const char *table_condition(const struct table *table, const struct field *field,
                            const char *choice);

/* Adds the select list that table_read_row reads, from the given column on. */
void table_add_columns(const struct table *table, struct buf *sql);
json_t *table_read_row(const struct table *table, const struct rows *rows, int first_column);

/* The row's searched fields, folded. The caller frees the result. */
char *table_search_text(const struct resource *resource, const json_t *row);

/* Brings a row's `search` column and index entry up to date. Call it after any change to a
 * searched field. */
bool table_reindex(struct store *store, const struct resource *resource, int64_t rowid,
                   struct error *err);

/* Keys in `meta`, which retention writes. Each holds an object with a member for each table.
 * ROWID_GAPS counts the unused row ids between the table's least and greatest, so that it can be
 * counted without being read. PRUNED has the time up to which rows may have been deleted. */
#define ROWID_GAPS "rowid_gaps"
#define PRUNED "pruned"

/* How each resource lies in SQL, for the files of this folder only. */
#pragma once

#include "api/model/resource.h"
#include "base/buf.h"
#include "portal/db/sql.h"

#define ADMIN_IS_ACTIVE "state = 'active' AND cert_expires > now()"
#define ADMIN_IS_PENDING "state = 'pending' AND cert_expires > now()"
/* It works, or a sign-in could make it work. */
#define ADMIN_IS_LIVE                                                                              \
    "(state <> 'revoked' AND (cert_expires > now() OR (state = 'active' AND source <> 'card')))"
#define VM_IS_STOPPED                                                                              \
    "wanted = 'stopped' AND actual = 'stopped' AND actual_version >= wanted_version"

#define NEWEST_DEVICE "(SELECT ifnull(max(n), 1) FROM devices)"

/* Two readings of two clocks differ by this much with neither having been set. */
#define CLOCK_NOISE (SECOND / 10)

/* What to add to a receipt's times to have them by today's clock. A reboot hides how much time has
 * passed, so a wait that was not seen to end before it is counted again from the boot. */
#define RECEIPT_SHIFT                                                                              \
    "iif(boot = boot(), clock_jump(boot, booted), iif(deadline, booted() - receipts.started, 0))"
#define RECEIPT_IS_OVERDUE "now() >= deadline + " RECEIPT_SHIFT

/* A laptop with no certificate date is known only from a replay, so it dates from a lost period. */
#define DEVICE_IS_AS_OLD_AS(last_device)                                                           \
    "(devices.n <= " last_device " OR (devices.cert_expires = 0 AND " last_device " > 0))"
/* The blocked laptop existed during the lost period, and had not been revoked before it. */
#define PERIOD_CONCERNS_DEVICE                                                                     \
    DEVICE_IS_AS_OLD_AS("lost_periods.last_device")                                                \
    " AND (devices.state = 'held' OR devices.blocked_at >= lost_periods.since)"

/* Nobody is there to record that an attempt was abandoned, so that is read from its end. */
#define ENROLLMENT_STATUS                                                                          \
    "(CASE WHEN state <> 'open' THEN state WHEN expires <= now() THEN 'timed_out'"                 \
    " WHEN step = 'approval' THEN 'pending' ELSE 'open' END)"
#define ENROLLMENT_REASON                                                                          \
    "(CASE WHEN state <> 'open' OR expires > now() THEN reason"                                    \
    " WHEN method = 'invite' THEN 'it was not finished in time'"                                   \
    " WHEN step = 'started' THEN 'no browser opened the link in time'"                             \
    " WHEN step = 'at_provider' THEN 'the browser did not come back from the provider in time'"    \
    " WHEN step = 'signed_in' THEN 'the browser did not bring the code to the laptop in time'"     \
    " WHEN step = 'approval' THEN 'nobody approved it in time'"                                    \
    " ELSE 'it was not finished in time' END)"

#define IF_POSITIVE ">0"

/* A field whose SQL is not simply the column of its name. */
struct column {
    const char *field; /* NULL ends the list */
    const char *value;
    const char *folded; /* an indexed column that holds the value folded, to sort by */
    /* Pairs of a value and a condition that an index can serve, ended by NULL. For a choice, it
     * stands for the comparison. For a number, the value is IF_POSITIVE, and it goes before that.
     */
    const char *const *conditions;
};

struct table {
    const struct resource *resource; /* whose name is the table's */
    const char *rowid;
    bool has_gaps; /* in its row ids, so that their range is not their count */
    const struct column *columns;

    /* If set, this column holds the row as JSON, all but its `hash`. */
    const char *document;

    /* NAME_index is a full-text index of its searched fields: of words if the resource matches at
     * the start of a word, of trigrams if not. */
    bool indexed;

    bool
        shortlisted; /* it is large, and is listed in orders that have nothing to do with its own */
                     /* Optional: selects the keys of the rows that people call ?1, at most ?2. */
    const char *named;

    /* The row's folded team, for roles that see only their own teams. */
    const char *team;
};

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

/* An agent is heard at least every 10 s, and what is written down is at most 15 s behind. */
#define VM_IS_HEARD "vms.state = 'active' AND vms.last_seen > now() - 25000"

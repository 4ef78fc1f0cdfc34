/* Deleting rows that have outlived their retention. docs/limits.md states it for every table. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

struct retention {
    int64_t sessions;    /* how long one is kept after its end */
    int64_t enrollments; /* the same for an attempt, and for an invite */
    int64_t most_sessions;
};

/* How far a pass over the tables has come. Zero-initialised means at its start. */
struct retention_pass {
    int64_t table;
    int64_t next; /* row id */
    int64_t last; /* the highest row id that can be due in this table; 0 until that is known */
};

enum retention_step {
    RETENTION_LOOK_ON,
    RETENTION_DELETE, /* the row at `next` is due */
    RETENTION_DONE,
};

/* For a reader: looks through a bounded stretch of rows, and says what to do next. */
bool store_find_expired(struct store *store, const struct retention *retention,
                        struct retention_pass *pass, enum retention_step *step, struct error *err);

/* For the writer: deletes a few rows from `next` on, so few that no revocation waits for it. */
bool store_delete_expired(struct store *store, const struct retention *retention,
                          struct retention_pass *pass, struct error *err);

/* Deletes the enrollment attempts with those row ids, given as a JSON list. */
bool retention_delete_attempts(struct store *store, const char *rowids, struct error *err);

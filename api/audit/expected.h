/* What the store's rows should hold, worked out from the audit log's events. */
#pragma once

#include "api/model/audited.h"
#include "base/json.h"

/* Zero-initialised means before any event. */
struct expected {
    int64_t first_seq; /* of the first event taken: 1 unless older ones are archived and unread */

    /* By id, each row as JSON text, which takes a fraction of an object's memory. A row that has
     * been taken out is `true`. */
    json_t *rows[AUDITED_KIND_COUNT];
};

/* Members of an expected row besides its fields. A field that the events do not give is absent. */
#define EXPECTED_SEQ "seq"     /* the latest event about it */
#define EXPECTED_ADDED "added" /* true if the event that made the row was among those taken */

/* Takes the next event, which must have been verified. */
void expected_apply(struct expected *expected, const json_t *event);

/* The row as the events so far leave it, which is empty if none was about it. Later events about it
 * are ignored. The caller owns the result. */
json_t *expected_take(struct expected *expected, enum audited_kind kind, const char *id);

/* Adds the ids of the rows of that kind that have not been taken out. */
void expected_remaining(const struct expected *expected, enum audited_kind kind,
                        struct strlist *ids);

void expected_free(struct expected *expected);

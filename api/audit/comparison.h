/* Comparing the store's rows with what the audit log says that they should be. */
#pragma once

#include "api/audit/expected.h"

/* Zero-initialised means that nothing has been compared. */
struct comparison {
    struct expected expected;
    int64_t rows[AUDITED_KIND_COUNT];      /* that were read */
    int64_t unchecked[AUDITED_KIND_COUNT]; /* of those, the ones added by an unread event */
    int64_t egress_unchecked;              /* VMs whose egress the log does not settle */
    int64_t fault_count;
    json_t *faults; /* the first few, as {kind, first, last, resource, id, text} */
};

/* Takes a page of GET /v1/audit/rows. `expected` must have had the events up to the page's `seq`,
 * and no others. After a kind's last page, this also notes the rows that the store lacks. */
void comparison_take(struct comparison *comparison, enum audited_kind kind, const json_t *page);

/* Adds a sentence for each thing that could not be compared. */
void comparison_gaps(const struct comparison *comparison, struct strlist *gaps);

/* "3 laptops, 1 person", leaving out the kinds with none. The caller frees it. */
char *comparison_counts_text(const int64_t counts[AUDITED_KIND_COUNT]);

void comparison_free(struct comparison *comparison);

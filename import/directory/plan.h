/* What a directory's file would change among the portal's users. */
#pragma once

#include "import/directory/file.h"

struct plan {
    struct directory directory; /* loses each person as the portal's user is found */

    /* Each is a list of the rows that an import sends. */
    json_t *missing; /* active users whom the file lacks */
    json_t *changed; /* with only the fields that differ */
    json_t *added;

    int64_t unchanged;
    int64_t active;  /* users, in the file or not, but for the importer */
    int64_t blocked; /* in the file, and suspended or offboarded here */
    bool lacks_importer;
};

/* Call plan_free whatever the result. */
bool plan_begin(struct plan *plan, const char *path, struct error *err);

/* Takes a page of the portal's users. The importer is never counted as missing. */
void plan_compare(struct plan *plan, const json_t *users, const char *importer);

/* After the last page. */
void plan_end(struct plan *plan);

/* Fails if suspending those who are missing looks like the work of a wrong or truncated file.
 * `most` is how many the person expects at most, or -1 if they have not said. */
bool plan_check_missing(const struct plan *plan, int64_t most, struct error *err);

void plan_free(struct plan *plan);

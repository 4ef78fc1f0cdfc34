/* Calling a site's API and waiting for the answer. Each call takes the reference to its body, and
 * the site owns what comes back. */
#pragma once

#include "tests/support/site.h"

/* The `code` on the wire, and some of the words for people. A NULL body makes it a GET. */
#define assert_refused(caller, path, body, code, words)                                            \
    do {                                                                                           \
        const char *refusal = call_outcome(caller, path, body);                                    \
        assert_contains(refusal, code ": ");                                                       \
        assert_contains(refusal, words);                                                           \
    } while (0)

/* These fail the test if the call fails. */
json_t *call_get(struct caller *caller, const char *format, ...) PRINTF(2, 3);
json_t *call_post(struct caller *caller, const char *path, json_t *body);

/* "ok", or "code: cause. Next step." A NULL body makes it a GET. */
const char *call_outcome(struct caller *caller, const char *path, json_t *body);

/* The first thousand rows of a collection that match the filter, and the number of all that do. */
json_t *call_rows(struct caller *caller, const char *collection, const char *filter);
int64_t call_count(struct caller *caller, const char *collection, const char *filter);

/* That field of each row, as "a b c". */
const char *rows_column(struct site *site, const json_t *rows, const char *field);

/* "/v1/devices/ID/VERB" */
const char *device_route(const struct caller *device, const char *verb);

/* Revokes, holds or releases, and returns the row. */
json_t *device_change(struct caller *by, const struct caller *device, const char *verb);
const char *device_status(const struct caller *device);

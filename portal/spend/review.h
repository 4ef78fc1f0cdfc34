/* Turning alerts into events, each once, and spent budgets into blocks. Finding what is due only
 * reads, so that it need not hold up the writer. */
#pragma once

#include "portal/db/store.h"
#include "portal/settings.h"

#include <jansson.h>

/* A list of what is due, empty if nothing is. It may be only the first of it. */
json_t *review_find(struct store *store, const struct settings *settings, bool last_month_too,
                    struct error *err);
bool review_record(struct store *store, const json_t *due, struct error *err);

/* Flags the person, once a month, if a model call of theirs ran where it may not. */
bool review_location(struct store *store, const struct settings *settings, const char *user,
                     const char *location, int64_t time, struct error *err);

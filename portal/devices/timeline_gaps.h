/* What the store cannot say about a person's laptops over a period. */
#pragma once

#include "portal/db/store.h"
#include "portal/settings.h"

#include <jansson.h>

/* The gaps (api/model/gap.h) from `since` until now, as a list that the caller owns. */
json_t *store_timeline_gaps(struct store *store, const struct settings *settings, const char *email,
                            int64_t since, struct error *err);

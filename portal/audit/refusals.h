/* Writing a refused request to the audit log. portal/server/refusals.h decides when. */
#pragma once

#include "portal/db/store.h"

/* `refusal` is a record from refusals_note. An unauthenticated one counts towards the limit on
 * such events, and is only counted once that limit is reached. */
bool refusal_log(struct store *store, const json_t *refusal, struct error *err);

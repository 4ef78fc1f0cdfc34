/* Why can't this person connect? It walks the chain from their record to their last SSH attempt,
 * and stops at the first link that is broken. docs/cant-connect.md lists the causes. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"
#include "portal/portal.h"

/* `laptop` is the id, name or serial of one of theirs, or NULL for the one that they most likely
 * have in hand. The caller owns the result, which docs/openapi.yaml describes. */
json_t *diagnose(struct store *store, const struct portal *portal, const char *email,
                 const char *laptop, struct error *err);

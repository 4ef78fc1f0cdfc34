/* The metrics that are looked up for each scrape. */
#pragma once

#include "portal/db/store.h"
#include "portal/portal.h"

/* Those of the store, in a reader's transaction. Adds nothing if it fails. */
bool gauges_of_store(const struct portal *portal, struct store *store, struct buf *out,
                     struct error *err);

/* The rest, which are still there when the store is not: version, process and certificates.
 * `sign_in` may be NULL. */
void gauges_of_process(const struct portal *portal, int64_t started, const X509 *served,
                       const X509 *sign_in, struct buf *out);

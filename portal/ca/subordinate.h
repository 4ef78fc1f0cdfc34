/* An authority that the organisation's own vouches for. Its key is made here and waits in the
 * portal's folder, as request.key, until the signed certificate comes back. */
#pragma once

#include "portal/ca/authority.h"

/* The request for the waiting key, which is made if there is none. The caller frees it. */
char *subordinate_request(const char *portal_folder, struct error *err);

/* Pairs the waiting key with its certificate in `chain`, which holds that and its issuers up to the
 * root in any order, once it is sure that the portal could work with it. `hosts` is that setting.
 * Call authority_free whatever the result. */
bool subordinate_accept(struct authority *authority, const char *portal_folder, const char *chain,
                        const char *hosts, struct error *err);

/* Removes the waiting key if it is that authority's, so that it is never used for a second. */
void subordinate_forget(const char *portal_folder, const struct authority *installed);

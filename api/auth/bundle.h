/* Keeping the authorities that staff trust in step with the portal's. */
#pragma once

#include "api/client.h"

/* For an identity whose authorities were read from `name`. If that file could not be rewritten,
 * loads the newer authorities from the spare folder, which may be NULL. */
void bundle_adopt(struct identity *identity, const char *name, const char *spare_folder);

/* Saves the authorities in the portal's reply, and has the client trust only those from now on.
 * Returns a sentence that says so, which the caller frees. */
char *bundle_keep(struct api *api, const json_t *reply, struct error *err);

/* Turning calls to models into audit events, each once, whether they come from Google or a file. */
#pragma once

#include "portal/db/store.h"
#include "portal/settings.h"

#include <jansson.h>

/* `calls` is a list as api/model/model_call.h has them. `importer` is whoever sent them from a
 * file, or NULL. The caller owns the result: {added, repeated, outside}. */
json_t *calls_record(struct store *store, const struct settings *settings, const json_t *calls,
                     const char *importer, struct error *err);

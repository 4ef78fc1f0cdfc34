/* All files in a portal's folder except the store and any private recovery key, as a JSON list of
 * {path, mode, base64}. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Follows links. The portal reads nothing larger than FILE_MAX_BYTES, so such files, and what is no
 * file at all, are only added to `left_out`. The caller owns the result. */
json_t *contents_read(const char *folder, struct strlist *left_out, struct error *err);

/* Durably, into a folder that is empty but for the store. */
bool contents_write(const json_t *files, const char *folder, struct error *err);

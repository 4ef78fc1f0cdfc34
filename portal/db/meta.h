/* Small JSON objects about the store as a whole, for the files of this folder only. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* JSON null if there is none. The caller owns the result. */
json_t *meta_get(struct store *store, const char *key, struct error *err);
bool meta_set(struct store *store, const char *key, const json_t *value, struct error *err);

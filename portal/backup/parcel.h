/* A backup's file: the store, a manifest in JSON, and a last line with the format, the length of
 * the store, and the SHA-256 of all before that line. */
#pragma once

#include "base/json.h"
#include "base/secret.h"
#include "portal/backup/draft.h"

/* Adds the rest to a draft that holds the store, syncs it and reads it back. */
bool parcel_seal(struct draft *draft, const json_t *manifest, struct sha256_hex *sum,
                 struct error *err);

/* Checks the file, writes its store to a new private file, and returns the manifest with the
 * member `sha256` added. The caller owns the result. */
json_t *parcel_open(const char *path, const char *store_path, struct error *err);

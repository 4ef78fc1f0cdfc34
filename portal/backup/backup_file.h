/* A backup's file. Inside its encryption (envelope.h) are the store, a manifest in JSON, and a last
 * line with the format, the length of the store, and the SHA-256 of all before that line. A backup
 * from version 0.1.0 is the same without the encryption. */
#pragma once

#include "base/crypto/pki.h"
#include "base/json.h"
#include "portal/backup/temporary_file.h"

/* Writes the store's copy and the manifest to an empty temporary file, encrypted as they go. Then
 * syncs it and reads it back. */
bool backup_file_seal(struct temporary_file *temporary, const char *store_path,
                      const json_t *manifest, EVP_PKEY *recipient, struct sha256_hex *sum,
                      struct error *err);

/* Checks the file, writes its store to a new private file, and returns the manifest with the
 * member `sha256` added. The key may be NULL for a file that is not encrypted. The caller owns the
 * result, and after a failure removes the new file. */
json_t *backup_file_open(const char *path, EVP_PKEY *key, const char *store_path,
                         struct error *err);

/* Checks the file, and writes it to an empty temporary file without its encryption. */
bool backup_file_decrypt(const char *path, EVP_PKEY *key, struct temporary_file *temporary,
                         struct error *err);

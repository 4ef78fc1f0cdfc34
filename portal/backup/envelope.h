/* The encryption around a backup: CMS AuthEnvelopedData (RFC 5083) with AES-256-GCM, whose key is
 * wrapped for the recovery key by ECDH. Both directions stream, so the size of a backup costs no
 * memory. */
#pragma once

#include "base/crypto/pki.h"
#include "portal/backup/temporary_file.h"

#include <openssl/cms.h>

#define AUTO_ENVELOPE AUTO(envelope_free)

struct envelope {
    struct temporary_file *temporary;
    CMS_ContentInfo *cms;
    BIO *input;    /* the chain that takes the plaintext */
    BIO *output;   /* the end of that chain, which hashes what it writes to the temporary file */
    int64_t bytes; /* of plaintext so far */
};

/* Starts writing to an empty temporary file. Call envelope_free whatever the result. */
bool envelope_begin(struct envelope *envelope, struct temporary_file *temporary,
                    EVP_PKEY *recipient, struct error *err);
bool envelope_write(struct envelope *envelope, const void *bytes, size_t length, struct error *err);

/* Ends the message, syncs it, and checks that the disk holds what was written. */
bool envelope_finish(struct envelope *envelope, struct error *err);
void envelope_free(struct envelope *envelope);

/* Whether the file starts as such a message does. It is left at its start. */
bool envelope_is_one(FILE *file);

/* Decrypts the file, which `path` names in errors. With NULL for the key it fails, and says which
 * key is needed. What was written to `plain` is authentic only if this succeeds. */
bool envelope_open(FILE *file, const char *path, EVP_PKEY *key, FILE *plain, const char *plain_path,
                   struct error *err);

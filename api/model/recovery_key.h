/* The recovery key: the P-256 key that backups are encrypted to. The portal keeps its public half.
 * Whoever keeps the private half proves that with a signature, so it need not travel. */
#pragma once

#include "base/crypto/pki.h"
#include "base/json.h"

/* The first 16 hex digits of the SHA-256 of the public key. It only tells keys apart. */
struct recovery_key_id {
    char text[17];
};

struct recovery_key_id recovery_key_id(const EVP_PKEY *key);

/* Each reads PEM, where "-" is standard input. The caller frees the key. */
EVP_PKEY *recovery_key_read_private(const char *path, struct error *err);
EVP_PKEY *recovery_key_read_public(const char *path, struct error *err);

/* {time, signature}, where `time` is the portal's. The caller owns the result. */
json_t *recovery_proof_make(EVP_PKEY *private_key, int64_t time);
bool recovery_proof_is_signed_by(const json_t *proof, EVP_PKEY *public_key);

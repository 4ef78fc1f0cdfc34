/* A checkpoint is the portal's signed statement that, at `time`, its events from `first` to `seq`
 * led from the hash `previous` to `hash`. It stays JSON, since it is kept and passed on as it came.
 */
#pragma once

#include "base/crypto/pki.h"
#include "base/json.h"

enum signature {
    SIGNATURE_GOOD,
    SIGNATURE_BAD,
    SIGNATURE_UNKNOWN, /* it names an authority that is not among those trusted */
};

/* Adds `authority` and `signature`. */
void checkpoint_sign(json_t *checkpoint, EVP_PKEY *key, const X509 *authority);

/* The authorities whose checkpoints are believed. */
struct signers {
    struct strlist fingerprints;
    X509 **certs;
};

struct signers signers_read(const char *bundle);
void signers_free(struct signers *signers);

enum signature checkpoint_check(const json_t *checkpoint, const struct signers *signers);

/* The caller's side of an enrollment, for a laptop's certificate or a member of staff's. The key is
 * made here and never sent. */
#pragma once

#include "api/client.h"
#include "base/crypto/pki.h"

#define AUTO_ENROLLING AUTO(enrolling_free)

/* An attempt under way. Its owner sets the first two members. */
struct enrolling {
    const char *folder; /* where the result will be kept */
    const struct identity *identity;
    EVP_PKEY *key;
    char *secret;
    char *reference;
};

/* Makes the key and the secret, adds what the portal may know of them to `body`, and sends it.
 * Call enrolling_free whatever the result. The caller owns the replies of both functions. */
json_t *enrolling_start(struct enrolling *enrolling, json_t *body, struct error *err);

/* A reply with a `step` says how the attempt stands. Any other has the certificate. */
json_t *enrolling_collect(const struct enrolling *enrolling, const char *code, struct error *err);
void enrolling_free(struct enrolling *enrolling);

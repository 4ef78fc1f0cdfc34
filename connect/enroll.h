/* Getting this laptop's certificate. Its key is made here and never sent. */
#pragma once

#include "api/identity.h"
#include "base/json.h"

#include <openssl/types.h>

/* Fetches the portal's authorities, and trusts only the one with that fingerprint. */
bool trust_by_fingerprint(struct identity *identity, const char *fingerprint, struct error *err);

/* `machine` has the laptop's name, serial, model and os. The identity may hold the laptop's old
 * certificate, by which it keeps its record. Returns the portal's reply, which the caller owns. */
json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err);

/* An attempt under way, by either method. Its owner sets the first two members. */
struct enrolling {
    const char *folder;
    const struct identity *identity;
    EVP_PKEY *key;
    char *secret;
    char *reference;
};

/* Makes the key and the secret, adds what the portal may know of them to `body`, and sends it.
 * Call enrolling_free whatever the result. The caller owns the replies of both functions. */
json_t *enrolling_start(struct enrolling *enrolling, json_t *body, struct error *err);

/* A reply with a `step` says how the attempt stands. Any other is the device, and has been saved.
 */
json_t *enrolling_finish(const struct enrolling *enrolling, const char *code, struct error *err);
void enrolling_free(struct enrolling *enrolling);

/* How a holder keeps up with the portal's authorities. Once they have been rotated, each reply
 * carries a notice: a digest of the bundle, and a second word while the portal waits to hear that
 * this holder has moved to the new authority. A bundle lists the newest authority first. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/json.h"

#define TRUST_HEADER "Portal-Authorities"
#define TRUST_UNCONFIRMED " unconfirmed"
#define TRUST_FETCH_PATH "/v1/authority"
#define TRUST_CONFIRM_PATH "/v1/authority/confirm"

/* How long before an authority ends the portal and the console start to warn. */
#define AUTHORITY_NOTICE (30 * DAY)

/* Each is done only after those above it, so a certificate is never saved before its bundle. */
enum trust_step {
    TRUST_SETTLED,
    TRUST_FETCH, /* the bundle, and save it */
    TRUST_RENEW, /* the certificate, which is from the outgoing authority */
    TRUST_CONFIRM,
};

/* What a holder of that bundle and certificate, both PEM, has to do next. The notice may be NULL.
 */
enum trust_step trust_next_step(const char *notice, const char *bundle, const char *cert);

/* The first 16 hex digits of the SHA-256 of the certificates as OpenSSL writes them. */
struct trust_digest {
    char text[17];
};

struct trust_digest trust_digest(const char *bundle);

/* The `authorities` of a reply, and nothing else that was in that text. The caller frees it. */
char *trust_read_bundle(const json_t *reply, struct error *err);

/* A new body for TRUST_CONFIRM_PATH. */
json_t *trust_confirmation(const char *bundle);

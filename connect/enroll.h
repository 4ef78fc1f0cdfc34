/* Getting and renewing this laptop's certificate. Its key is made here and never sent. */
#pragma once

#include "api/identity.h"
#include "base/json.h"

/* Fetches the portal's authorities, and trusts only the one with that fingerprint. */
bool trust_by_fingerprint(struct identity *identity, const char *fingerprint, struct error *err);

/* `machine` has the laptop's name, serial, model and os. The identity may hold the laptop's old
 * certificate, by which it keeps its record. Returns the portal's reply, which the caller owns. */
json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err);

/* Replaces key and certificate. Returns the portal's reply, which the caller owns. */
json_t *renew_certificate(const char *folder, const struct identity *identity, struct error *err);

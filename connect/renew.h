/* Replacing this laptop's key and certificate before they expire. */
#pragma once

#include "api/auth/identity.h"
#include "api/client.h"

enum renewal {
    RENEW_NOW,
    RENEW_IF_DUE, /* once half of the certificate's life has passed */
};

/* Leaves in `identity` what the folder then holds. Two at once take turns, and the second finds
 * that nothing is due. */
bool renew_certificate(const char *folder, enum renewal when, struct identity *identity,
                       struct error *err);

/* The renewal alone, for a caller that has the lock and has loaded the identity since. */
bool renew_holding_lock(const char *folder, const struct identity *identity, struct error *err);

/* state_load, for a verb that is about to use the certificate: renews it first if that is due. A
 * renewal that fails is at most a warning, since the certificate may well still be valid. */
bool renew_and_load(const char *folder, struct identity *identity, struct error *err);

/* Following a rotation of the portal's authorities. The laptop's certificate works meanwhile, so a
 * failure is only a warning, and the next call tries again. */

/* As call_portal, and then takes the steps that the reply's rotation notice asks for. `identity` is
 * left as it is, and works for as long as it would have. */
json_t *call_and_follow(const char *folder, const struct identity *identity,
                        struct api_request request, struct error *err);

/* The same for a verb that has no other call to make. It is silent if the portal is unreachable. */
void follow_authorities(const char *folder);

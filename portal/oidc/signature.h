/* The signature on an ID token. */
#pragma once

#include "portal/oidc/provider.h"

/* The token's claims, if a key that the provider publishes signed it with RS256 or ES256. Nothing
 * that they say has been checked yet. The caller owns the result. */
json_t *signature_verify(const struct provider *provider, const char *token, int64_t deadline,
                         struct error *err);

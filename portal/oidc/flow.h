/* The authorization code flow, with PKCE. Both functions call the provider, and so may block. */
#pragma once

#include "portal/oidc/provider.h"

/* What ties a sign-in to one attempt. */
struct flow {
    const char *state;
    const char *nonce;
    const char *verifier;
    int64_t started; /* the person must have proved who they are since then */
};

/* Where to send the browser. The caller frees the result. */
char *flow_begin(const struct provider *provider, const struct flow *flow, int64_t deadline,
                 struct error *err);

/* Trades the provider's code for an ID token and checks it. Returns {"email", "name"}, with the
 * email normalised, which the caller owns. */
json_t *flow_complete(const struct provider *provider, const struct flow *flow, const char *code,
                      int64_t deadline, struct error *err);

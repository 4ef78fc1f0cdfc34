/* The organisation's OpenID Connect provider: its settings, its documents, and calls to it. It may
 * be used from any thread. Whatever takes a `deadline`, on the steady clock, may block until then.
 */
#pragma once

#include "base/json.h"
#include "portal/settings.h"

/* Read-only, but for the cache, which has a lock. */
struct provider {
    const struct settings *settings;
    char *redirect_uri;
    char *client_secret; /* "" for a public client */
    char *authorities;   /* NULL for the system's */
    struct provider_cache *cache;
};

#define SIGN_IN_START_PATH "/v1/sign-in/start"
#define SIGN_IN_CALLBACK_PATH "/v1/sign-in/callback"

/* Reads the files that the settings name, relative to the portal's folder. Calls nobody, so that
 * a portal starts while its provider is down. The settings must outlive the result. */
struct provider *provider_open(const struct settings *settings, const char *folder,
                               struct error *err);
void provider_free(struct provider *provider);

/* The discovery document, with its issuer and endpoints checked. The caller owns each result. */
json_t *provider_discover(const struct provider *provider, int64_t deadline, struct error *err);

/* The published key set. With `anew` it is fetched again, unless that has been done too often. */
json_t *provider_keys(const struct provider *provider, bool anew, int64_t deadline,
                      struct error *err);

struct provider_request {
    const char *url;
    const char *form;   /* makes it a POST */
    const char *header; /* optional, with a form */
};

/* The JSON object that the provider answers with. */
json_t *provider_call(const struct provider *provider, struct provider_request request,
                      int64_t deadline, struct error *err);

/* A portal's folder: its settings, its authorities and the path of its store. */
#pragma once

#include "portal/ca/keyring.h"
#include "portal/oidc/provider.h"
#include "portal/settings.h"

#define PORTAL_STORE_FILE "portal.db"

/* Read-only once it is open, so every thread shares it. */
struct portal {
    struct settings settings;
    const struct features *features;
    struct router *router;
    char *folder;
    struct keyring *keyring;   /* see portal_keys */
    struct provider *provider; /* NULL if people do not sign in */
    struct google *google;     /* NULL without Google Cloud */
    X509_STORE *cards;         /* NULL unless staff_ca_file is set */
    char *store_path;
    char *run;                     /* random, and new at each start */
    struct heartbeats *heartbeats; /* which has a lock of its own */
};

#define AUTO_PORTAL AUTO(portal_close)

/* Makes a portal in the folder, with the first admin's files in admin/. `settings` is added to the
 * end of portal.conf. Nothing that exists is overwritten, and a failure leaves nothing. `chain` is
 * NULL but for a subordinate, as in portal/ca/subordinate.h. */
bool portal_create(const char *folder, const char *admin_email, const char *settings,
                   const char *chain, struct error *err);

/* The same with its first events dated `created`, for a caller that goes on to write a history.
 * Certificates are still valid from now. */
bool portal_create_dated(const char *folder, const char *admin_email, const char *settings,
                         int64_t created, struct error *err);

/* The authorities as they stand now. */
static inline const struct keys *portal_keys(const struct portal *portal)
{
    return keyring_keys(portal->keyring);
}

struct issued portal_certify_admin(const struct portal *portal, EVP_PKEY *key, const char *id);

/* Signs the request as a new admin's, and records that. Access to the portal's folder is the only
 * authorization. The portal may be serving. The caller frees the certificate. */
char *portal_recover_admin(const struct portal *portal, const char *admin_email, const char *csr,
                           struct error *err);

/* Call portal_close whatever the result. */
bool portal_open(struct portal *portal, const char *folder, struct error *err);
void portal_close(struct portal *portal);

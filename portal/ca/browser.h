/* The organisation's own certificate for the sign-in pages, which browsers ask for by the name in
 * sign_in_url. It vouches for nothing else: every other name gets the portal's own. */
#pragma once

#include "base/crypto/pki.h"
#include "portal/settings.h"

struct browser_cert {
    char *host;
    char *cert_path, *key_path;
    struct sha256_hex files; /* tells whether they have changed since they were last read */
    X509 *cert;
    STACK_OF(X509) * issuers;
    EVP_PKEY *key;
};

/* True, with nothing set, if the settings name none. Call browser_cert_free whatever the result. */
bool browser_cert_open(struct browser_cert *browser, const struct settings *settings,
                       const char *portal_folder, struct error *err);

/* Reads the files again if either has been replaced, and sets *changed if it then has a new pair.
 * A pair that will not do fails once, and the earlier one stays. */
bool browser_cert_refresh(struct browser_cert *browser, bool *changed, struct error *err);

void browser_cert_free(struct browser_cert *browser);

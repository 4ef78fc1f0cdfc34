/* Which portal to call, whom to trust for it, and who is calling. */
#pragma once

#include "base/error.h"

#define AUTO_IDENTITY AUTO(identity_free)

/* All is owned. */
struct identity {
    char *portal;
    char *authorities; /* PEM; NULL trusts anyone: only for fetching a bundle to check by
                          fingerprint */
    char *cert;        /* PEM; NULL, as is the key, for a caller with no certificate */
    char *key;         /* PEM, or a pkcs11: URI */

    /* For api/auth/renewal.h: where the certificate came from. NULL for one that is not to be
     * renewed.
     */
    char *cert_name;
    char *spare_path; /* where its renewal is kept if that cannot be rewritten; may be NULL */

    /* The same two paths for the authorities, for api/auth/bundle.h. */
    char *authorities_name;
    char *authorities_spare;
};

/* Each of the first two is anything that api/auth/credential.h reads. */
struct identity_source {
    const char *cert;
    const char *key;             /* optional: otherwise it is with the certificate */
    const char *passphrase_file; /* optional */
};

bool identity_set_portal(struct identity *identity, const char *url, struct error *err);
bool identity_read_authorities(struct identity *identity, const char *path, struct error *err);

/* Fetches the portal's authorities, and trusts only the one with that fingerprint. */
bool identity_trust_fingerprint(struct identity *identity, const char *fingerprint,
                                struct error *err);

/* Reads certificate and key, and checks that they belong together. It may ask for a passphrase. */
bool identity_open(struct identity *identity, const struct identity_source *source,
                   struct error *err);

/* The same for plain files. With no key_path, the key is in the certificate's file. */
bool identity_read_certificate(struct identity *identity, const char *cert_path,
                               const char *key_path, struct error *err);
void identity_free(struct identity *identity);

/* Which portal to call, whom to trust for it, and who is calling. */
#pragma once

#include "base/error.h"

#define AUTO_IDENTITY AUTO(identity_free)

/* All but the URL is PEM text, and all is owned. */
struct identity {
    char *portal;
    char *authorities; /* NULL trusts anyone: only for fetching a bundle to check by fingerprint */
    char *cert;        /* NULL, as is the key, for a caller with no certificate */
    char *key;
};

bool identity_set_portal(struct identity *identity, const char *url, struct error *err);
bool identity_read_authorities(struct identity *identity, const char *path, struct error *err);

/* With no key_path, the key is in the certificate's file. */
bool identity_read_certificate(struct identity *identity, const char *cert_path,
                               const char *key_path, struct error *err);

void identity_free(struct identity *identity);

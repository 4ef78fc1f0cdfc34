/* The X.509 authority. It chooses every field of a certificate; callers bring only a public key.
 * Once loaded it may be used from any thread. */
#pragma once

#include "api/model/holder.h"
#include "base/pki.h"

struct authority {
    EVP_PKEY *key;
    X509 *cert;
    char *bundle; /* PEM of every authority that is trusted, the signing one first */
};

/* Makes a new authority in the folder. */
bool authority_create(const char *folder, struct error *err);

/* Call authority_free whatever the result. */
bool authority_load(struct authority *authority, const char *folder, struct error *err);
void authority_free(struct authority *authority);

struct issued {
    char *pem;
    char *serial; /* hex, as `openssl x509 -serial` prints it */
    int64_t expires;
};

#define AUTO_ISSUED AUTO(issued_free)

struct validity {
    int64_t from;
    int64_t until;
};

/* From now for that long, but a little early to allow for clocks that differ. */
struct validity validity_from(int64_t now, int64_t span);

/* A client certificate. */
struct issued authority_issue(const struct authority *authority, EVP_PKEY *public_key,
                              enum holder_kind kind, const char *id, struct validity validity);
void issued_free(struct issued *issued);

/* A server certificate for those names and addresses. The caller frees it. */
X509 *authority_issue_server(const struct authority *authority, EVP_PKEY *public_key,
                             const struct strlist *hosts);

/* True for a DNS name or an IP address. */
bool host_is_valid(const char *host);

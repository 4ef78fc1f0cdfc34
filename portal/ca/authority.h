/* The X.509 authority. It chooses every field of a certificate; callers bring only a public key.
 * Once loaded it may be used from any thread. */
#pragma once

#include "api/model/holder.h"
#include "base/clock.h"
#include "base/crypto/pki.h"

#define AUTO_AUTHORITY AUTO(authority_free)

/* Under the portal's folder. */
#define AUTHORITY_FOLDER "authority"

/* Enough notice to replace an authority without hurry. */
#define AUTHORITY_NOTICE (30 * DAY)

enum {
    LEAST_STRENGTH = 2 /* OpenSSL's level for 112 bits: RSA 2048, and no SHA-1 */
};

struct authority {
    EVP_PKEY *key;
    X509 *cert;
    STACK_OF(X509) * chain; /* that certificate, and for a subordinate its issuers up to the root */
};

/* A new one that signs itself. */
struct authority authority_generate(void);

/* What the organisation signs to make the key a subordinate's. The caller frees it. */
char *authority_request(EVP_PKEY *key);

bool authority_save(const struct authority *authority, const char *folder, struct error *err);

/* Call authority_free whatever the result. */
bool authority_load(struct authority *authority, const char *folder, struct error *err);
void authority_free(struct authority *authority);

/* For one that is retired. The caller frees the certificate. */
void authority_remove_key(const char *folder);
X509 *authority_read_certificate(const char *folder, struct error *err);

bool authority_is_subordinate(const struct authority *authority);

/* Who signed an authority's certificate; "" if it did itself. The caller frees the result. */
char *authority_issuer_name(X509 *cert);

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

/* A server certificate for the names and addresses of the `hosts` setting. The caller frees it. */
X509 *authority_issue_server(const struct authority *authority, EVP_PKEY *public_key,
                             const char *hosts, struct validity validity);

/* True for a DNS name or an IP address. */
bool host_is_valid(const char *host);
bool host_is_address(const char *host);

/* Keys, certificate requests and certificates, as PEM, and signatures. Every result is the caller's
 * to free. */
#pragma once

#include "base/crypto/secret.h"
#include "base/error.h"
#include "base/strlist.h"

#include <openssl/x509.h>
#include <stdint.h>

#define AUTO_KEY AUTO(key_release)
#define AUTO_CERT AUTO(cert_release)
#define AUTO_CERTS AUTO(certs_release)

void key_release(EVP_PKEY **key);
void cert_release(X509 **cert);
void certs_release(STACK_OF(X509) * *certs);

/* A new P-256 key. */
EVP_PKEY *key_generate(void);

/* The result is secret: hold it in an AUTO_WIPE variable. */
char *key_to_pem(const EVP_PKEY *key);

/* The first unencrypted private key in the text, or NULL. */
EVP_PKEY *key_from_pem(const char *pem);

/* The same, for a key that may be encrypted. */
EVP_PKEY *key_unlock(const char *pem, const char *passphrase);

bool key_is_p256(const EVP_PKEY *key);

/* Names a key by its public half. */
struct sha256_hex key_public_hash(const EVP_PKEY *key);

/* A request that proves possession of the key. The portal reads nothing else from it. */
char *csr_create(EVP_PKEY *key);

/* Frees the request. */
char *csr_take_pem(X509_REQ *request);

/* The first request in the text and nothing else of it, or NULL. */
char *csr_extract(const char *text);

/* The public key of a request, once its signature and curve have been checked. */
EVP_PKEY *csr_public_key(const char *pem, struct error *err);

char *cert_to_pem(const X509 *cert);

/* The first certificate in the text, or NULL. */
X509 *cert_from_pem(const char *pem);

/* Every certificate in the text, perhaps none. */
STACK_OF(X509) * certs_from_pem(const char *pem);

/* The same for bytes that may also be one certificate in DER. They must end with a zero. */
STACK_OF(X509) * certs_from_bytes(const char *bytes, size_t length);
char *certs_to_pem(const STACK_OF(X509) * certs);

/* The index of the first that is for the key, or -1. */
int certs_find_key(const STACK_OF(X509) * certs, const EVP_PKEY *key);

/* The earliest expiry among them. */
int64_t certs_not_after(const STACK_OF(X509) * certs);

/* Adds each certificate of a bundle as PEM of its own. */
void cert_split_bundle(const char *pem, struct strlist *certs);

int64_t cert_not_before(const X509 *cert);
int64_t cert_not_after(const X509 *cert);

/* One part of the subject, such as NID_commonName; "" if it has none. */
char *cert_subject_part(const X509 *cert, int nid);

/* "sha256:" and the hash of the whole certificate, in lower-case hex. */
char *cert_fingerprint(const X509 *cert);

/* Brings a fingerprint to that form from any usual one, such as openssl's with colons. NULL if it
 * is no SHA-256 fingerprint. */
char *fingerprint_normalise(const char *text);

/* OpenSSL's message for its latest error on this thread. Clears the error. */
const char *pki_failure(void);

/* A file of certificates in any form that an organisation's authority hands them out in. */

/* Reads PEM, one certificate in DER, or PKCS #7 in either encoding. The result is PEM of the
 * certificates alone, at least one, and the caller frees it. */
char *certificate_file_read(const char *path, struct error *err);

/* Signatures over text, with SHA-256, in base64. */

/* The caller frees the result. */
char *signature_make(EVP_PKEY *key, const char *text);
char *signature_make_base64url(EVP_PKEY *key, const char *text);
bool signature_is_good(EVP_PKEY *key, const char *text, const char *signature);

/* Keys and certificates on a PKCS #11 token, by way of OpenSSL's pkcs11 engine. A token stays
 * unlocked until the program ends, so that libcurl can sign with it. */
#pragma once

#include "base/error.h"

#include <openssl/x509.h>

#define PKCS11_ENGINE "pkcs11"

bool pkcs11_is_uri(const char *text);

/* Fails for a URI with a PIN in it, which would show in messages, files and the process list. */
bool pkcs11_check_uri(const char *uri, struct error *err);

/* The PIN is asked for as passphrase_get does, and tried once: a token locks after a few wrong
 * ones. The caller frees both results. */
EVP_PKEY *pkcs11_key(const char *uri, const char *pin_file, struct error *err);
X509 *pkcs11_certificate(const char *uri, struct error *err);

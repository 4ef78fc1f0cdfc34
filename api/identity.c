#include "api/identity.h"

#include "base/file.h"
#include "base/pki.h"
#include "base/url.h"

#include <string.h>

bool identity_set_portal(struct identity *identity, const char *url, struct error *err)
{
    string_release(&identity->portal);
    identity->portal = url_of_portal(url, err);
    return identity->portal != NULL;
}

static char *read_pem(const char *path, struct error *err)
{
    char *text = file_read(path, err);
    if (!text)
        err->code = ERROR_IDENTITY_UNUSABLE;
    return text;
}

/* Written out afresh, so that nothing else in the file reaches libcurl. */
static char *certificates_in(const char *text, const char *path, struct error *err)
{
    AUTO_STRLIST struct strlist certs = {0};
    cert_split_bundle(text, &certs);
    if (certs.count)
        return strlist_join(&certs, "");
    error_set(err, ERROR_IDENTITY_UNUSABLE, "%s holds no certificate", path);
    error_set_next(err, "It should have a line -----BEGIN CERTIFICATE-----.");
    return NULL;
}

bool identity_read_authorities(struct identity *identity, const char *path, struct error *err)
{
    AUTO_FREE char *text = read_pem(path, err);
    string_release(&identity->authorities);
    identity->authorities = text ? certificates_in(text, path, err) : NULL;
    return identity->authorities != NULL;
}

static bool check_key(const EVP_PKEY *key, const char *key_text, const char *key_path,
                      const char *certs, const char *cert_path, struct error *err)
{
    if (!key && strstr(key_text, "ENCRYPTED")) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "the key in %s has a passphrase", key_path);
        return advise(err, "Use a key without one, in a file that only you can read.");
    }
    if (!key) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "%s holds no private key", key_path);
        return advise(err, "Name the key's file with --key.");
    }
    AUTO_CERT X509 *cert = cert_from_pem(certs);
    if (EVP_PKEY_eq(X509_get0_pubkey(cert), key) == 1)
        return true;
    error_set(err, ERROR_IDENTITY_UNUSABLE, "the key in %s does not belong to %s", key_path,
              cert_path);
    return advise(err, "Use the key that the certificate was requested with.");
}

bool identity_read_certificate(struct identity *identity, const char *cert_path,
                               const char *key_path, struct error *err)
{
    AUTO_WIPE char *cert_text = read_pem(cert_path, err);
    AUTO_FREE char *certs = cert_text ? certificates_in(cert_text, cert_path, err) : NULL;
    if (!certs)
        return false;
    AUTO_WIPE char *key_text = key_path ? read_pem(key_path, err) : xstrdup(cert_text);
    AUTO_KEY EVP_PKEY *key = key_text ? key_from_pem(key_text) : NULL;
    if (!key_text ||
        !check_key(key, key_text, key_path ? key_path : cert_path, certs, cert_path, err))
        return false;
    string_set(&identity->cert, certs);
    string_wipe(&identity->key);
    identity->key = key_to_pem(key);
    return true;
}

void identity_free(struct identity *identity)
{
    string_release(&identity->portal);
    string_release(&identity->authorities);
    string_release(&identity->cert);
    string_wipe(&identity->key);
}

#include "api/auth/identity.h"

#include "api/auth/credential.h"
#include "api/client.h"
#include "base/crypto/pkcs11.h"
#include "base/net/url.h"
#include "base/text.h"

bool identity_set_portal(struct identity *identity, const char *url, struct error *err)
{
    string_release(&identity->portal);
    identity->portal = url_of_portal(url, err);
    return identity->portal != NULL;
}

/* Certificates are written out afresh, so that nothing else in a file reaches libcurl. */
bool identity_read_authorities(struct identity *identity, const char *path, struct error *err)
{
    AUTO_CREDENTIAL struct credential bundle = {0};
    string_release(&identity->authorities);
    if (!credential_read(&bundle, path, CREDENTIAL_CERTS, NULL, err))
        return false;
    identity->authorities = certs_to_pem(bundle.certs);
    return true;
}

bool identity_trust_fingerprint(struct identity *identity, const char *fingerprint,
                                struct error *err)
{
    AUTO_FREE char *wanted = fingerprint_normalise(fingerprint);
    if (!wanted) {
        error_set(err, ERROR_USAGE, "\"%s\" is not a SHA-256 fingerprint", fingerprint);
        return advise(err, "Check that all of it was copied: it has 64 hex digits.");
    }
    const struct identity anonymous = {.portal = identity->portal};
    AUTO_JSON json_t *reply =
        api_call_once(&anonymous, (struct api_request){.path = "/v1/authority"}, err);
    if (!reply)
        return false;

    AUTO_STRLIST struct strlist offered = {0};
    cert_split_bundle(json_text(reply, "authorities"), &offered);
    for (size_t i = 0; i < offered.count; i++) {
        AUTO_CERT X509 *cert = cert_from_pem(offered.items[i]);
        AUTO_FREE char *actual = cert_fingerprint(cert);
        if (text_equal(actual, wanted)) {
            string_set(&identity->authorities, offered.items[i]);
            return true;
        }
    }
    error_set(err, ERROR_PORTAL_UNTRUSTED,
              "the portal at %s has no authority with that fingerprint", identity->portal);
    return advise(
        err, "Nothing was sent. Check the command against the one that you were sent; if it is the "
             "same, tell your security team.");
}

/* TLS wants the key's own certificate first, and a file may have its authorities before it. */
static bool put_own_first(const struct credential *credential)
{
    X509 *own =
        sk_X509_delete(credential->certs, certs_find_key(credential->certs, credential->key));
    return own && sk_X509_unshift(credential->certs, own) > 0;
}

bool identity_open(struct identity *identity, const struct identity_source *source,
                   struct error *err)
{
    const char *key = source->key ? source->key : source->cert;
    const bool together = text_equal(key, source->cert);
    AUTO_CREDENTIAL struct credential credential = {0};
    if (!credential_read(&credential, source->cert,
                         CREDENTIAL_CERTS | (together ? CREDENTIAL_KEY : 0),
                         source->passphrase_file, err) ||
        (!together &&
         !credential_read(&credential, key, CREDENTIAL_KEY, source->passphrase_file, err)))
        return false;
    if (!put_own_first(&credential)) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "the key in %s does not belong to %s", key,
                  source->cert);
        return advise(err, "Use the key that the certificate was requested with.");
    }
    string_release(&identity->cert);
    identity->cert = certs_to_pem(credential.certs);
    string_wipe(&identity->key);
    identity->key = pkcs11_is_uri(key) ? xstrdup(key) : key_to_pem(credential.key);
    return true;
}

bool identity_read_certificate(struct identity *identity, const char *cert_path,
                               const char *key_path, struct error *err)
{
    return identity_open(identity, &(struct identity_source){cert_path, .key = key_path}, err);
}

void identity_free(struct identity *identity)
{
    string_release(&identity->portal);
    string_release(&identity->authorities);
    string_release(&identity->cert);
    string_wipe(&identity->key);
    string_release(&identity->cert_name);
    string_release(&identity->spare_path);
    string_release(&identity->authorities_name);
    string_release(&identity->authorities_spare);
}

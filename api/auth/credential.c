#include "api/auth/credential.h"

#include "base/crypto/passphrase.h"
#include "base/crypto/pkcs11.h"
#include "base/file.h"

#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRIES = 3
};

struct source {
    const char *name;
    const char *passphrase_file;
    char *bytes;
    size_t length;
    PKCS12 *archive;
};

typedef bool unlock_fn(const struct source *source, const char *passphrase,
                       struct credential *found);

static void source_free(struct source *source)
{
    if (source->bytes)
        OPENSSL_cleanse(source->bytes, source->length);
    free(source->bytes);
    PKCS12_free(source->archive);
    ERR_clear_error();
}

void credential_free(struct credential *credential)
{
    certs_release(&credential->certs);
    key_release(&credential->key);
}

static bool unlock_pem(const struct source *source, const char *passphrase,
                       struct credential *found)
{
    found->key = key_unlock(source->bytes, passphrase);
    return found->key != NULL;
}

static bool parse_archive(PKCS12 *archive, const char *passphrase, struct credential *found)
{
    X509 *own = NULL;
    if (!PKCS12_parse(archive, passphrase, &found->key, &own, &found->certs))
        return false;
    if (!found->certs)
        found->certs = sk_X509_new_null();
    if (own && !sk_X509_unshift(found->certs, own))
        fatal("out of memory");
    return true;
}

/* The keychains of macOS and Windows still export with RC2, which is in OpenSSL's legacy provider.
 */
static bool unlock_archive(const struct source *source, const char *passphrase,
                           struct credential *found)
{
    if (parse_archive(source->archive, passphrase, found))
        return true;
    if (!PKCS12_verify_mac(source->archive, passphrase, -1))
        return false;
    credential_free(found);
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_try_load(NULL, "legacy", 1);
    const bool parsed = legacy && parse_archive(source->archive, passphrase, found);
    if (legacy)
        OSSL_PROVIDER_unload(legacy);
    return parsed;
}

static bool unlock(const struct source *source, unlock_fn *try, struct credential *found,
                   struct error *err)
{
    if (try(source, "", found))
        return true;
    for (int tried = 0; tried < (source->passphrase_file ? 1 : TRIES); tried++) {
        AUTO_FREE char *what =
            xasprintf("passphrase for %s%s", source->name, tried ? " (that was wrong)" : "");
        AUTO_WIPE char *passphrase = passphrase_get(source->passphrase_file, what, err);
        if (!passphrase)
            return false;
        if (try(source, passphrase, found))
            return true;
    }
    error_set(err, ERROR_IDENTITY_UNUSABLE, "the passphrase does not open %s", source->name);
    if (source->passphrase_file)
        return advise(err, "Check the first line of %s.", source->passphrase_file);
    return advise(err, "If it is lost, ask an admin for a new certificate.");
}

static bool read_file(struct credential *found, const char *name, unsigned parts,
                      const char *passphrase_file, struct error *err)
{
    AUTO(source_free) struct source source = {name, .passphrase_file = passphrase_file};
    if (!(source.bytes = file_read_bytes(name, &source.length, err))) {
        err->code = ERROR_IDENTITY_UNUSABLE;
        return false;
    }
    const unsigned char *der = (const unsigned char *)source.bytes;
    if ((source.archive = d2i_PKCS12(NULL, &der, (long)source.length)))
        return unlock(&source, unlock_archive, found, err);

    found->certs = certs_from_bytes(source.bytes, source.length);
    if (!(parts & CREDENTIAL_KEY))
        return true;
    if (strstr(source.bytes, "ENCRYPTED"))
        return unlock(&source, unlock_pem, found, err);
    found->key = key_from_pem(source.bytes);
    return true;
}

/* The key first, since some tokens show a certificate only once they are unlocked. */
static bool read_pkcs11(struct credential *found, const char *uri, unsigned parts,
                        const char *pin_file, struct error *err)
{
    if ((parts & CREDENTIAL_KEY) && !(found->key = pkcs11_key(uri, pin_file, err)))
        return false;
    if (!(parts & CREDENTIAL_CERTS))
        return true;
    X509 *cert = pkcs11_certificate(uri, err);
    found->certs = sk_X509_new_null();
    return cert && sk_X509_push(found->certs, cert);
}

bool credential_read(struct credential *credential, const char *name, unsigned parts,
                     const char *passphrase_file, struct error *err)
{
    AUTO_CREDENTIAL struct credential found = {0};
    if (!(pkcs11_is_uri(name) ? read_pkcs11 : read_file)(&found, name, parts, passphrase_file, err))
        return false;
    if ((parts & CREDENTIAL_CERTS) && sk_X509_num(found.certs) <= 0) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "%s holds no certificate", name);
        return advise(
            err,
            "It should be DER, PKCS #12, or UTF-8 text with a line -----BEGIN CERTIFICATE-----.");
    }
    if ((parts & CREDENTIAL_KEY) && !found.key) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "%s holds no private key", name);
        return advise(err, "Name the key's file with --key.");
    }
    if (parts & CREDENTIAL_CERTS) {
        credential->certs = found.certs;
        found.certs = NULL;
    }
    if (parts & CREDENTIAL_KEY) {
        credential->key = found.key;
        found.key = NULL;
    }
    return true;
}

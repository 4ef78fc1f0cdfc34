#include "api/model/recovery_key.h"

#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

struct recovery_key_id recovery_key_id(const EVP_PKEY *key)
{
    struct recovery_key_id id = {0};
    memcpy(id.text, key_public_hash(key).text, sizeof id.text - 1);
    return id;
}

/* Takes the key. One key has several encodings, and its id must not depend on which a file uses. */
static EVP_PKEY *normalise(EVP_PKEY *key, const char *path, struct error *err)
{
    if (key_is_p256(key) &&
        EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                       OSSL_PKEY_EC_POINT_CONVERSION_FORMAT_UNCOMPRESSED) == 1 &&
        EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_ENCODING,
                                       OSSL_PKEY_EC_ENCODING_GROUP) == 1)
        return key;
    EVP_PKEY_free(key);
    error_set(err, ERROR_USAGE, "%s is not a P-256 key, which a recovery key must be", path);
    error_set_next(err, "'openssl genpkey -algorithm EC -pkeyopt group:P-256' makes one.");
    return NULL;
}

EVP_PKEY *recovery_key_read_private(const char *path, struct error *err)
{
    AUTO_WIPE char *pem = file_read(path, err);
    EVP_PKEY *key = pem ? key_from_pem(pem) : NULL;
    if (key)
        return normalise(key, path, err);
    if (pem && strstr(pem, "ENCRYPTED")) {
        error_set(err, ERROR_USAGE, "the key in %s has a passphrase", path);
        error_set_next(err, "Pipe it in from 'openssl pkey -in FILE', and give - as the file.");
    } else if (pem) {
        error_set(err, ERROR_USAGE, "%s holds no private key", path);
        error_set_next(err, "Give the private half of the recovery key, in PEM.");
    }
    return NULL;
}

EVP_PKEY *recovery_key_read_public(const char *path, struct error *err)
{
    AUTO_WIPE char *pem = file_read(path, err);
    if (!pem)
        return NULL;
    BIO *input = strstr(pem, "PRIVATE KEY") ? NULL : BIO_new_mem_buf(pem, -1);
    EVP_PKEY *key = input ? PEM_read_bio_PUBKEY(input, NULL, NULL, NULL) : NULL;
    BIO_free(input);
    ERR_clear_error();
    if (key)
        return normalise(key, path, err);
    error_set(err, ERROR_USAGE, "%s is not a public key in PEM", path);
    error_set_next(err, "Where the private key is kept, 'openssl pkey -in FILE -pubout' prints "
                        "its public half.");
    return NULL;
}

static char *signed_text(const json_t *proof)
{
    return xasprintf("sandbox-portal recovery key proof\n%s\n", json_text(proof, "time"));
}

json_t *recovery_proof_make(EVP_PKEY *private_key, int64_t time)
{
    json_t *proof = json_pack("{ss}", "time", clock_rfc3339_ms(time).text);
    AUTO_FREE char *text = signed_text(proof);
    AUTO_FREE char *signature = signature_make(private_key, text);
    json_set_text(proof, "signature", signature);
    return proof;
}

bool recovery_proof_is_signed_by(const json_t *proof, EVP_PKEY *public_key)
{
    AUTO_FREE char *text = signed_text(proof);
    return signature_is_good(public_key, text, json_text(proof, "signature"));
}

#include "base/crypto/signature.h"

#include <openssl/err.h>
#include <string.h>

char *signature_make(EVP_PKEY *key, const char *text)
{
    size_t length = (size_t)EVP_PKEY_get_size(key);
    AUTO_FREE char *signature = xcalloc(length, 1);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(context, (unsigned char *)signature, &length, (const unsigned char *)text,
                       strlen(text)) != 1)
        fatal("cannot sign: %s", pki_failure());
    EVP_MD_CTX_free(context);
    return base64_encode(signature, length);
}

bool signature_is_good(EVP_PKEY *key, const char *text, const char *signature)
{
    AUTO_BUF struct buf bytes = {0};
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const bool good =
        context && base64_decode(signature, &bytes) &&
        EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestVerify(context, (const unsigned char *)buf_text(&bytes), bytes.length,
                         (const unsigned char *)text, strlen(text)) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return good;
}

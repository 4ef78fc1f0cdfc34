#include "base/crypto/certificate_file.h"

#include "base/crypto/pki.h"
#include "base/file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>

static char *read_pkcs7(const char *bytes, size_t length)
{
    const unsigned char *der = (const unsigned char *)bytes;
    BIO *text = BIO_new_mem_buf(bytes, (int)length);
    char no_passphrase[] = "";
    PKCS7 *envelope = d2i_PKCS7(NULL, &der, (long)length);
    if (!envelope)
        envelope = PEM_read_bio_PKCS7(text, NULL, NULL, no_passphrase);
    const bool has_certs = envelope && PKCS7_type_is_signed(envelope) && envelope->d.sign;
    char *pem = certs_to_pem(has_certs ? envelope->d.sign->cert : NULL);
    PKCS7_free(envelope);
    BIO_free(text);
    ERR_clear_error();
    return pem;
}

char *chain_file_read(const char *path, struct error *err)
{
    size_t length = 0;
    AUTO_WIPE char *bytes = file_read_bytes(path, &length, err);
    if (!bytes)
        return NULL;
    AUTO_CERTS STACK_OF(X509) *certs = certs_from_bytes(bytes, length);
    AUTO_FREE char *pem = sk_X509_num(certs) > 0 ? certs_to_pem(certs) : read_pkcs7(bytes, length);
    if (*pem)
        return string_take(&pem);
    error_set(err, ERROR_USAGE, "%s holds no certificate", path);
    error_set_next(err, "It should be PKCS #7, DER, or UTF-8 text with a line -----BEGIN "
                        "CERTIFICATE-----.");
    return NULL;
}

#include "portal/ca/cards.h"

#include "base/crypto/pki.h"
#include "base/file.h"
#include "portal/ca/authority.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

X509_STORE *cards_load(const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *path = path_from(folder, name);
    AUTO_FREE char *text = file_read(path, err);
    if (!text)
        return NULL;
    AUTO_CERTS STACK_OF(X509) *certs = certs_from_pem(text);
    if (sk_X509_num(certs) == 0) {
        error_set(err, ERROR_FAILED, "%s, the staff_ca_file, holds no certificate", path);
        error_set_next(err, "Put the authority's certificate there, as PEM.");
        return NULL;
    }
    X509_STORE *store = X509_STORE_new();
    for (int i = 0; i < sk_X509_num(certs); i++)
        if (!store || !X509_STORE_add_cert(store, sk_X509_value(certs, i)))
            fatal("out of memory");

    /* A partial chain lets the file name the one issuing authority, and not the root of all. */
    X509_STORE_set_flags(store, X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_PARTIAL_CHAIN);
    X509_STORE_set_purpose(store, X509_PURPOSE_SSL_CLIENT);
    X509_VERIFY_PARAM_set_auth_level(X509_STORE_get0_param(store), LEAST_STRENGTH);
    return store;
}

bool cards_verify(X509_STORE *authorities, X509 *cert, STACK_OF(X509) * others, int64_t *until,
                  struct error *err)
{
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    if (!context || !X509_STORE_CTX_init(context, authorities, cert, others))
        fatal("out of memory");
    const bool verified = X509_verify_cert(context) == 1;
    if (verified)
        *until = certs_not_after(X509_STORE_CTX_get0_chain(context));
    else
        error_set(err, ERROR_USAGE, "the staff_ca_file does not vouch for this certificate: %s",
                  X509_verify_cert_error_string(X509_STORE_CTX_get_error(context)));
    X509_STORE_CTX_free(context);
    ERR_clear_error();
    return verified;
}

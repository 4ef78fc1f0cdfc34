#include "api/model/trust.h"

#include "base/crypto/pki.h"
#include "base/text.h"

#include <openssl/x509v3.h>
#include <string.h>

struct trust_digest trust_digest(const char *bundle)
{
    struct trust_digest digest = {""};
    memcpy(digest.text, secret_hash(bundle).text, sizeof digest.text - 1);
    return digest;
}

/* A card is from none of them, and stays as it is. */
static bool is_from_outgoing(const char *bundle, const char *pem)
{
    AUTO_CERTS STACK_OF(X509) *authorities = certs_from_pem(bundle);
    AUTO_CERT X509 *cert = cert_from_pem(pem);
    for (int i = 1; i < sk_X509_num(authorities); i++)
        if (X509_check_issued(sk_X509_value(authorities, i), cert) == X509_V_OK)
            return true;
    return false;
}

enum trust_step trust_next_step(const char *notice, const char *bundle, const char *cert)
{
    if (!notice || !bundle || !cert)
        return TRUST_SETTLED;
    if (!text_starts_with(notice, trust_digest(bundle).text))
        return TRUST_FETCH;
    if (is_from_outgoing(bundle, cert))
        return TRUST_RENEW;
    return strstr(notice, TRUST_UNCONFIRMED) ? TRUST_CONFIRM : TRUST_SETTLED;
}

char *trust_read_bundle(const json_t *reply, struct error *err)
{
    AUTO_CERTS STACK_OF(X509) *authorities = certs_from_pem(json_text(reply, "authorities"));
    if (sk_X509_num(authorities) > 0)
        return certs_to_pem(authorities);
    error_set(err, ERROR_FAILED, "the portal named no authority");
    error_set_next(err, "Nothing was changed here. Tell an admin.");
    return NULL;
}

json_t *trust_confirmation(const char *bundle)
{
    return json_pack("{ss}", "digest", trust_digest(bundle).text);
}

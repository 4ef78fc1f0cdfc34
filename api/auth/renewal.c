#include "api/auth/renewal.h"

#include "api/auth/rewrite.h"
#include "api/model/holder.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/text.h"

#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

static bool same_holder(const X509 *a, const X509 *b)
{
    return a && b && X509_subject_name_cmp(a, b) == 0 &&
           EVP_PKEY_eq(X509_get0_pubkey(a), X509_get0_pubkey(b)) == 1;
}

static bool is_renewable(const struct identity *identity, X509 *cert)
{
    AUTO_FREE char *kind = cert_subject_part(cert, NID_organizationalUnitName);
    if (holder_kind_named(kind) != HOLDER_ADMIN || !identity->authorities)
        return false;
    AUTO_CERTS STACK_OF(X509) *authorities = certs_from_pem(identity->authorities);
    for (int i = 0; i < sk_X509_num(authorities); i++)
        if (X509_check_issued(sk_X509_value(authorities, i), cert) == X509_V_OK)
            return true;
    return false;
}

/* Returns the spare, which the caller frees, if it has replaced `cert` in the identity. */
static X509 *take_up_spare(struct identity *identity, X509 *cert, const char *spare_folder)
{
    AUTO_FREE char *id = cert_subject_part(cert, NID_commonName);
    AUTO_FREE char *holder = xasprintf("%s %s", id, key_public_hash(X509_get0_pubkey(cert)).text);
    free(identity->spare_path);
    identity->spare_path = xasprintf("%s/%.16s.pem", spare_folder, secret_hash(holder).text);

    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *text = file_read(identity->spare_path, &absent);
    AUTO_CERT X509 *later = text ? cert_from_pem(text) : NULL;
    if (!same_holder(cert, later) || cert_not_before(later) < cert_not_before(cert))
        return NULL;
    free(identity->cert);
    identity->cert = cert_to_pem(later);
    X509_up_ref(later);
    return later;
}

/* The spare first, since the certificate that was named may be from an authority now retired. */
void renewal_adopt(struct identity *identity, const char *cert_name, const char *spare_folder)
{
    AUTO_CERT X509 *cert = cert_from_pem(identity->cert);
    AUTO_CERT X509 *spare = spare_folder ? take_up_spare(identity, cert, spare_folder) : NULL;
    if (is_renewable(identity, spare ? spare : cert))
        string_set(&identity->cert_name, cert_name);
}

/* The file's text with the holder's certificate swapped and every other byte kept, or NULL if it is
 * not there: the file may have been replaced since it was read. */
static char *swap_certificate(const char *text, const X509 *fresh)
{
    for (const char *begin = strstr(text, BEGIN); begin; begin = strstr(begin + 1, BEGIN)) {
        AUTO_CERT X509 *old = cert_from_pem(begin);
        const char *end = strstr(begin, END);
        if (!end || !same_holder(old, fresh))
            continue;
        AUTO_FREE char *pem = cert_to_pem(fresh);
        return xasprintf("%.*s%.*s%s", (int)(begin - text), text, (int)strlen(pem) - 1, pem,
                         end + strlen(END));
    }
    return NULL;
}

/* The text that the file would have with that certificate; NULL if it cannot be given it. */
static char *plan_rewrite(const char *name, const X509 *fresh)
{
    AUTO_WIPE char *text = rewrite_read(name);
    return text ? swap_certificate(text, fresh) : NULL;
}

/* This is checked before the portal is asked. Otherwise the portal would list the expiry of a
 * certificate that could not be saved. */
bool renewal_check(const struct api *api, struct error *err)
{
    const struct identity *identity = api->identity;
    if (!identity->cert_name) {
        error_set(err, ERROR_CONFLICT, "this is not a staff certificate that the portal can renew");
        return advise(err,
                      "For a card, your organisation issues the next one, and an admin maps it.");
    }
    AUTO_CERT X509 *cert = cert_from_pem(identity->cert);
    AUTO_WIPE char *text = plan_rewrite(identity->cert_name, cert);
    return text || rewrite_prepare_spare(identity->cert_name, identity->spare_path, err);
}

bool renewal_is_due(const struct api *api)
{
    if (!api->identity->cert_name)
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(api_certificate(api));
    const int64_t from = cert_not_before(cert);
    const int64_t until = cert_not_after(cert);
    return api_now(api) >= from + (until - from) / 3 && api_now(api) < until;
}

char *renewal_keep(struct api *api, const json_t *reply, struct error *err)
{
    const struct identity *identity = api->identity;
    AUTO_CERT X509 *old = cert_from_pem(identity->cert);
    AUTO_CERT X509 *fresh = cert_from_pem(json_text(reply, "certificate"));
    if (!same_holder(old, fresh)) {
        error_set(err, ERROR_FAILED, "the portal sent no certificate for this key");
        error_set_next(err, "Nothing was changed here.");
        return NULL;
    }
    AUTO_FREE char *pem = cert_to_pem(fresh);
    AUTO_WIPE char *text = plan_rewrite(identity->cert_name, fresh);
    const bool in_place = text && rewrite_write(identity->cert_name, text);
    if (!in_place && (!rewrite_prepare_spare(identity->cert_name, identity->spare_path, err) ||
                      !file_write(identity->spare_path, pem, FILE_PUBLIC, err)))
        return NULL;
    api_use_certificate(api, pem);

    const struct time_text until = clock_local(cert_not_after(fresh));
    if (in_place)
        return xasprintf("Renewed your certificate in %s, until %s.", identity->cert_name,
                         until.text);
    return xasprintf("Renewed your certificate until %s. %s was left as it is, so the new one is "
                     "kept in %s and used from there.",
                     until.text, identity->cert_name, identity->spare_path);
}

/* The portal's certificate authorities, the holders of its certificates, and rotation. */
#include "api/model/descriptor.h"
#include "api/model/holder.h"
#include "api/model/trust.h"
#include "base/crypto/pki.h"
#include "base/crypto/secret.h"
#include "base/text.h"

#include <openssl/x509v3.h>
#include <string.h>

#define SHOWN (FILTERS | SORTS | BRIEF)

static const struct field authority_fields[] = {
    {"generation", "Generation", FIELD_NUMBER, .traits = 0},
    {"status", "Status", FIELD_CHOICE, .choices = CHOICES("current", "outgoing", "retired")},
    {"fingerprint", "Fingerprint", FIELD_TEXT, .traits = 0},
    {"issuer", "Signed by", FIELD_TEXT, .traits = 0},
    {"expires", "Ends", FIELD_TIME, .traits = FIELD_AHEAD},
    {"certificate", "Certificate", FIELD_TEXT, .traits = 0},
};

const struct resource authorities_resource = {
    .name = "authorities",
    .singular = "authority",
    .key = "fingerprint",
    .permit = PERMIT_READ_ADMINS,
    .fields = authority_fields,
    .field_count = COUNT(authority_fields),
};

static const struct field straggler_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FIELD_FILTERS | FIELD_SEARCHED},
    {"kind", "Kind", FIELD_CHOICE, .traits = SHOWN, .choices = CHOICES("laptop", "vm", "staff")},
    {"name", "Name", FIELD_TEXT, .traits = SHOWN | FIELD_SEARCHED},
    {"user", "Owner", FIELD_TEXT, .traits = SHOWN | FIELD_SEARCHED, .alias = "owner"},
    {"status", "Status", FIELD_CHOICE, .traits = SHOWN,
     .choices = CHOICES("active", "expired", "held")},
    {"last_seen", "Last seen", FIELD_TIME, .traits = SHOWN, .alias = "seen"},
    {"cert_expires", "Certificate ends", FIELD_TIME,
     .traits = FIELD_FILTERS | FIELD_SORTS | FIELD_AHEAD, .alias = "cert"},
};

const struct resource stragglers_resource = {
    .name = "stragglers",
    .singular = "straggler",
    .key = "id",
    .default_sort = "user",
    .permit = PERMIT_READ_ADMINS,
    .fields = straggler_fields,
    .field_count = COUNT(straggler_fields),
};

static const struct {
    const char *name;
    const char *id_prefix;
} kinds[] = {
    [HOLDER_NONE] = {"", ""},
    [HOLDER_ADMIN] = {"admin", "adm"},
    [HOLDER_DEVICE] = {"device", "dev"},
    [HOLDER_VM] = {"vm", "vm"},
};

static const char *const status_names[] = {"active", "pending", "expired", "held", "revoked"};

const char *holder_kind_name(enum holder_kind kind)
{
    return kinds[kind].name;
}

enum holder_kind holder_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_equal(kinds[i].name, name))
            return (enum holder_kind)i;
    return HOLDER_NONE;
}

char *holder_new_id(enum holder_kind kind)
{
    AUTO_FREE char *random = secret_random(12);
    return xasprintf("%s_%s", kinds[kind].id_prefix, random);
}

const char *holder_status_name(enum holder_status status)
{
    return status_names[status];
}

enum holder_status holder_status_named(const char *name)
{
    enum holder_status status = STATUS_ACTIVE;
    while (status < STATUS_REVOKED && !text_equal(status_names[status], name))
        status++;
    return status;
}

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

#include "connect/enroll.h"

#include "base/file.h"
#include "base/pki.h"
#include "base/secret.h"
#include "base/text.h"
#include "connect/state.h"

bool trust_by_fingerprint(struct identity *identity, const char *fingerprint, struct error *err)
{
    AUTO_FREE char *wanted = fingerprint_normalise(fingerprint);
    if (!wanted) {
        error_set(err, ERROR_USAGE, "\"%s\" is not a SHA-256 fingerprint", fingerprint);
        return advise(err, "Check that all of it was copied: it has 64 hex digits.");
    }
    const struct identity stranger = {.portal = identity->portal};
    AUTO_JSON json_t *reply =
        call_portal(&stranger, (struct api_request){.path = "/v1/authority"}, err);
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
    return advise(err, "Nothing was sent. Check the command against your invite; if it is the "
                       "same, tell your security team.");
}

static json_t *keep(const char *folder, const struct identity *identity, const EVP_PKEY *key,
                    json_t *reply, struct error *err)
{
    if (reply && !state_save(folder, identity->portal, key, reply, err))
        json_release(&reply);
    return reply;
}

json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err)
{
    /* Before the invite is spent on a certificate that could not be kept. */
    if (!folder_create(folder, err))
        return NULL;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    AUTO_WIPE char *secret = secret_token();

    AUTO_JSON json_t *start = json_deep_copy(machine);
    json_set_text(start, "csr", csr);
    json_set_text(start, "secret_hash", secret_hash(secret).text);
    json_set_text(start, "invite", invite);
    AUTO_JSON json_t *attempt =
        call_portal(identity, (struct api_request){"/v1/enrollments", .body = start}, err);
    if (!attempt)
        return NULL;

    AUTO_FREE char *path = api_path("enrollments", json_text(attempt, "reference"), "/finish");
    AUTO_JSON json_t *proof =
        json_pack("{ssss}", "secret", secret, "code", json_text(attempt, "code"));
    const struct api_request finish = {path, proof, .effect = API_CHANGES};
    return keep(folder, identity, key, call_portal(identity, finish, err), err);
}

json_t *renew_certificate(const char *folder, const struct identity *identity, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    AUTO_JSON json_t *body = json_pack("{ss}", "csr", csr);
    const struct api_request renew = {"/v1/device/renew", .body = body};
    return keep(folder, identity, key, call_portal(identity, renew, err), err);
}

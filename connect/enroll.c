#include "connect/enroll.h"

#include "base/clock.h"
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

json_t *enrolling_start(struct enrolling *enrolling, json_t *body, struct error *err)
{
    /* Before an invite or a sign-in is spent on a certificate that could not be kept. */
    if (!folder_create(enrolling->folder, err))
        return NULL;
    enrolling->key = key_generate();
    enrolling->secret = secret_token();
    AUTO_FREE char *csr = csr_create(enrolling->key);
    json_set_text(body, "csr", csr);
    json_set_text(body, "secret_hash", secret_hash(enrolling->secret).text);
    json_set_text(body, "clock", clock_rfc3339_ms(clock_now()).text);
    json_t *attempt = call_portal(enrolling->identity,
                                  (struct api_request){"/v1/enrollments", .body = body}, err);
    enrolling->reference = xstrdup(json_text(attempt, "reference"));
    return attempt;
}

json_t *enrolling_finish(const struct enrolling *enrolling, const char *code, struct error *err)
{
    /* A renewal under way would otherwise write the old record's certificate over the new one. */
    AUTO_UNLOCK int lock = state_lock(enrolling->folder, STATE_LOCK_PATIENCE, err);
    if (lock < 0)
        return NULL;
    AUTO_FREE char *path = api_path("enrollments", enrolling->reference, "/finish");
    AUTO_JSON json_t *proof = json_pack("{ssss}", "secret", enrolling->secret, "code", code);
    json_t *reply = call_portal(enrolling->identity,
                                (struct api_request){path, proof, .effect = API_CHANGES}, err);
    if (reply && !json_object_get(reply, "step") &&
        !state_save(enrolling->folder, enrolling->identity->portal, enrolling->key, reply, err))
        json_release(&reply);
    return reply;
}

void enrolling_free(struct enrolling *enrolling)
{
    key_release(&enrolling->key);
    string_wipe(&enrolling->secret);
    string_release(&enrolling->reference);
}

json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err)
{
    AUTO(enrolling_free) struct enrolling enrolling = {folder, .identity = identity};
    AUTO_JSON json_t *start = json_deep_copy(machine);
    json_set_text(start, "invite", invite);
    AUTO_JSON json_t *attempt = enrolling_start(&enrolling, start, err);
    return attempt ? enrolling_finish(&enrolling, json_text(attempt, "code"), err) : NULL;
}

#include "api/auth/enrolling.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/file.h"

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
    json_t *attempt = api_call_once(enrolling->identity,
                                    (struct api_request){"/v1/enrollments", .body = body}, err);
    enrolling->reference = xstrdup(json_text(attempt, "reference"));
    return attempt;
}

json_t *enrolling_collect(const struct enrolling *enrolling, const char *code, struct error *err)
{
    AUTO_FREE char *path = api_path("enrollments", enrolling->reference, "/finish");
    AUTO_JSON json_t *proof = json_pack("{ssss}", "secret", enrolling->secret, "code", code);
    return api_call_once(enrolling->identity,
                         (struct api_request){path, proof, .effect = API_CHANGES}, err);
}

void enrolling_free(struct enrolling *enrolling)
{
    key_release(&enrolling->key);
    string_wipe(&enrolling->secret);
    string_release(&enrolling->reference);
}

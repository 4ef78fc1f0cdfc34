#include "connect/renew.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "connect/state.h"

/* The file's age counts too: by the dates alone, a laptop whose clock is behind would wait until
 * the portal took its certificate for expired. A file from the future shows a clock that has been
 * set back since, and says nothing of its age. */
static bool is_due(const char *folder, const struct identity *identity)
{
    AUTO_CERT X509 *cert = cert_from_pem(identity->cert);
    const int64_t half_life = (cert_not_after(cert) - cert_not_before(cert)) / 2;
    const int64_t saved = state_saved_at(folder);
    return clock_now() >= LESSER(cert_not_before(cert), saved) + half_life ||
           clock_now() < saved - HARMLESS_SKEW;
}

bool renew_holding_lock(const char *folder, const struct identity *identity, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    AUTO_JSON json_t *body =
        json_pack("{ssss}", "csr", csr, "clock", clock_rfc3339_ms(clock_now()).text);
    AUTO_JSON json_t *reply =
        call_portal(identity, (struct api_request){"/v1/device/renew", .body = body}, err);
    return reply && state_save(folder, identity->portal, key, reply, err);
}

/* What was loaded before the lock was taken may have been replaced since. */
static bool renew_locked(const char *folder, enum renewal when, int64_t timeout,
                         struct identity *identity, struct error *err)
{
    AUTO_UNLOCK int lock = state_lock(folder, timeout, err);
    if (lock < 0 || !state_load(folder, identity, err))
        return false;
    return (when == RENEW_IF_DUE && !is_due(folder, identity)) ||
           (renew_holding_lock(folder, identity, err) && state_load(folder, identity, err));
}

bool renew_certificate(const char *folder, enum renewal when, struct identity *identity,
                       struct error *err)
{
    return renew_locked(folder, when, STATE_LOCK_TIMEOUT, identity, err);
}

bool renew_and_load(const char *folder, struct identity *identity, struct error *err)
{
    if (!state_load(folder, identity, err))
        return false;
    AUTO_ERROR struct error failure = {0};
    if (!is_due(folder, identity) || renew_locked(folder, RENEW_IF_DUE, 0, identity, &failure))
        return true;

    /* Other failures need no warning: either the verb's own call will report the same one, or
     * another run is already renewing. */
    if (failure.code == ERROR_SIGN_IN_DUE || failure.code == ERROR_FAILED) {
        error_prefix(&failure, "warning: the certificate was not renewed");
        error_report("sandbox-connect", &failure);
    }
    return state_load(folder, identity, err);
}

static bool take_step(const char *folder, const struct identity *identity, enum trust_step step,
                      char **notice, struct error *err)
{
    if (step == TRUST_RENEW)
        return renew_holding_lock(folder, identity, err);
    AUTO_JSON json_t *body =
        step == TRUST_CONFIRM ? trust_confirmation(identity->authorities) : NULL;
    AUTO_JSON json_t *reply = call_portal(
        identity,
        (struct api_request){body ? TRUST_CONFIRM_PATH : TRUST_FETCH_PATH, body, .notice = notice},
        err);
    return reply && (body || state_save_authorities(folder, reply, err));
}

static bool catch_up(const char *folder, char **notice, struct error *err)
{
    AUTO_UNLOCK int lock = state_lock(folder, 0, err);
    if (lock < 0)
        return err->code == ERROR_CONFLICT; /* another run is doing the same */
    AUTO_IDENTITY struct identity identity = {0};
    for (enum trust_step done = TRUST_SETTLED; state_load(folder, &identity, err);) {
        const enum trust_step step = trust_next_step(*notice, identity.authorities, identity.cert);
        if (step <= done)
            return true;
        if (!take_step(folder, &identity, step, notice, err))
            return false;
        done = step;
    }
    return false;
}

/* Also after a refusal: a laptop that has expired needs the bundle to enroll again. */
json_t *call_and_follow(const char *folder, const struct identity *identity,
                        struct api_request request, struct error *err)
{
    AUTO_FREE char *notice = NULL;
    request.notice = &notice;
    json_t *reply = call_portal(identity, request, err);
    AUTO_ERROR struct error failure = {0};
    if (trust_next_step(notice, identity->authorities, identity->cert) != TRUST_SETTLED &&
        !catch_up(folder, &notice, &failure) && reply) {
        error_prefix(&failure, "warning: this laptop has not moved to the portal's new authority");
        error_report("sandbox-connect", &failure);
    }
    return reply;
}

void follow_authorities(const char *folder)
{
    AUTO_ERROR struct error away = {0};
    AUTO_IDENTITY struct identity identity = {0};
    if (state_load(folder, &identity, &away))
        json_decref(call_and_follow(folder, &identity,
                                    (struct api_request){.path = TRUST_FETCH_PATH}, &away));
}

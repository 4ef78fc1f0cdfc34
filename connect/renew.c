#include "connect/renew.h"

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
static bool renew_locked(const char *folder, enum renewal when, int64_t patience,
                         struct identity *identity, struct error *err)
{
    AUTO_UNLOCK int lock = state_lock(folder, patience, err);
    if (lock < 0 || !state_load(folder, identity, err))
        return false;
    return (when == RENEW_IF_DUE && !is_due(folder, identity)) ||
           (renew_holding_lock(folder, identity, err) && state_load(folder, identity, err));
}

bool renew_certificate(const char *folder, enum renewal when, struct identity *identity,
                       struct error *err)
{
    return renew_locked(folder, when, STATE_LOCK_PATIENCE, identity, err);
}

bool renew_and_load(const char *folder, struct identity *identity, struct error *err)
{
    if (!state_load(folder, identity, err))
        return false;
    AUTO_ERROR struct error failure = {0};
    if (!is_due(folder, identity) || renew_locked(folder, RENEW_IF_DUE, 0, identity, &failure))
        return true;

    /* Any other failure the verb's own call is about to meet and report, or another run is already
     * renewing. */
    if (failure.code == ERROR_SIGN_IN_DUE || failure.code == ERROR_FAILED) {
        error_prefix(&failure, "warning: the certificate was not renewed");
        error_report("sandbox-connect", &failure);
    }
    return state_load(folder, identity, err);
}

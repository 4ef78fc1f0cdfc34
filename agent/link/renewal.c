#include "agent/link/renewal.h"

#include "base/clock.h"
#include "base/log.h"

#define LEAST_INTERVAL (SECOND / 4)
#define RETRY_INTERVAL MINUTE

static void wait_for(struct renewal *renewal, int64_t span)
{
    renewal->not_before = clock_steady() + LEAST_INTERVAL;
    timer_start(renewal->loop, &renewal->timer, GREATER(span, LEAST_INTERVAL));
}

static void on_reply(void *context, json_t *reply, const struct error *refusal)
{
    struct renewal *renewal = context;
    renewal->call = NULL;
    AUTO_KEY EVP_PKEY *key = key_from_pem(renewal->identity.key);
    AUTO_ERROR struct error err = {0};
    if (refusal)
        error_copy(&err, refusal);
    if (refusal || !credentials_save(renewal->settings, key, reply, &err)) {
        error_prefix(&err, "cannot renew the certificates");
        log_error(&err);
        wait_for(renewal, RETRY_INTERVAL);
        return;
    }

    /* One that seems to have expired already shows a wrong clock, which renewing cannot mend. */
    const int64_t left = json_time(reply, "cert_expires") - clock_now();
    wait_for(renewal, left > -MINUTE ? left / 2 : HOUR);
    log_line("renewed the certificates");
    renewal->renewed(renewal->context);
}

static void renew(void *context)
{
    struct renewal *renewal = context;
    AUTO_ERROR struct error err = {0};
    api_free(renewal->api);
    renewal->api = NULL;
    AUTO_KEY EVP_PKEY *key = credentials_load(renewal->settings, &renewal->identity, &err)
                                 ? key_from_pem(renewal->identity.key)
                                 : NULL;
    AUTO_JSON json_t *body = key ? credentials_request(renewal->settings, key, &err) : NULL;
    if (!body) {
        log_error(&err);
        wait_for(renewal, RETRY_INTERVAL);
        return;
    }
    renewal->api = api_new(renewal->loop, &renewal->identity);
    renewal->call =
        api_send(renewal->api, &(struct api_request){"/v1/agent/renew", body, .done = on_reply,
                                                     .context = renewal});
}

bool renewal_start(struct renewal *renewal, struct error *err)
{
    if (!credentials_load(renewal->settings, &renewal->identity, err))
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(renewal->identity.cert);
    const int64_t half_life = (cert_not_before(cert) + cert_not_after(cert)) / 2;
    renewal->timer = (struct timer){.fire = renew, .context = renewal};
    timer_start(renewal->loop, &renewal->timer, half_life - clock_now());
    return true;
}

void renewal_hasten(struct renewal *renewal)
{
    if (!renewal->call)
        timer_start(renewal->loop, &renewal->timer, renewal->not_before - clock_steady());
}

void renewal_stop(struct renewal *renewal)
{
    timer_stop(&renewal->timer);
    api_cancel(renewal->call);
    api_free(renewal->api);
    identity_free(&renewal->identity);
}

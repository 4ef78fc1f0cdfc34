#include "agent/portal/renewal.h"

#include "base/clock.h"
#include "base/log.h"

#define LEAST_INTERVAL (SECOND / 4)
#define RETRY_INTERVAL MINUTE
#define FOLLOW_RETRY_INTERVAL (5 * SECOND)

static void wait_for(struct renewal *renewal, int64_t span)
{
    renewal->not_before = clock_steady() + LEAST_INTERVAL;
    timer_start(renewal->loop, &renewal->timer, GREATER(span, LEAST_INTERVAL));
}

static void retry_later(struct renewal *renewal, const struct error *err)
{
    log_error(err);
    renewal->follow_after = clock_steady() + FOLLOW_RETRY_INTERVAL;
    wait_for(renewal, RETRY_INTERVAL);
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
        if (err.code == ERROR_PORTAL_UNTRUSTED)
            error_set_next(
                &err,
                "If the portal has new authorities, put its ca.pem in %s and restart the agent.",
                renewal->settings->folder);
        retry_later(renewal, &err);
        return;
    }

    /* One that seems to have expired already shows a wrong clock, which renewing cannot mend. */
    const int64_t left = json_time(reply, "cert_expires") - clock_now();
    wait_for(renewal, left > -MINUTE ? left / 2 : HOUR);
    log_line("renewed the certificates");
    renewal->renewed(renewal->context);
}

/* With what the folder holds now. */
static bool reconnect(struct renewal *renewal, struct error *err)
{
    api_free(renewal->api);
    renewal->api = NULL;
    if (credentials_load(renewal->settings, &renewal->identity, err))
        renewal->api = api_new(renewal->loop, &renewal->identity);
    return renewal->api != NULL;
}

static void renew(void *context)
{
    struct renewal *renewal = context;
    AUTO_ERROR struct error err = {0};
    api_cancel(renewal->call); /* only ever a confirmation, which the next notice asks for again */
    renewal->call = NULL;
    timer_stop(&renewal->timer);
    timer_stop(&renewal->follower);
    AUTO_KEY EVP_PKEY *key = reconnect(renewal, &err) ? key_from_pem(renewal->identity.key) : NULL;
    AUTO_JSON json_t *body = key ? credentials_request(renewal->settings, key, &err) : NULL;
    if (!body) {
        retry_later(renewal, &err);
        return;
    }
    renewal->call =
        api_send(renewal->api, &(struct api_request){"/v1/agent/renew", body, .done = on_reply,
                                                     .context = renewal});
}

static void on_confirmed(void *context, UNUSED json_t *reply, const struct error *refusal)
{
    struct renewal *renewal = context;
    renewal->call = NULL;
    if (refusal)
        log_error(refusal);
    else
        log_line("moved to the portal's new authorities");
}

static void confirm(void *context)
{
    struct renewal *renewal = context;
    AUTO_ERROR struct error err = {0};
    if (!reconnect(renewal, &err)) {
        log_error(&err);
        return;
    }
    AUTO_JSON json_t *body = trust_confirmation(renewal->identity.authorities);
    renewal->call =
        api_send(renewal->api, &(struct api_request){TRUST_CONFIRM_PATH, body, .done = on_confirmed,
                                                     .context = renewal});
}

void renewal_follow(struct renewal *renewal, enum trust_step step, int64_t delay)
{
    if (step == TRUST_SETTLED || renewal->call || timer_running(&renewal->follower))
        return;
    renewal->follower =
        (struct timer){.fire = step == TRUST_CONFIRM ? confirm : renew, .context = renewal};
    timer_start(renewal->loop, &renewal->follower,
                GREATER(delay, renewal->follow_after - clock_steady()));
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
    timer_stop(&renewal->follower);
    api_cancel(renewal->call);
    api_free(renewal->api);
    identity_free(&renewal->identity);
}

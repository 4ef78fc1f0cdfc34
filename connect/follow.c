#include "connect/follow.h"

#include "api/model/trust.h"
#include "connect/renew.h"
#include "connect/state.h"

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
        return err->code == ERROR_CONFLICT; /* another run is at it */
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

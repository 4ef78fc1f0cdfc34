#include "api/auth/renewer.h"

#include "api/auth/bundle.h"
#include "api/auth/renewal.h"
#include "base/clock.h"

#define FIRST_LOOK SECOND
#define LATER_LOOKS HOUR
#define REST (5 * MINUTE)
#define TIMEOUT (5 * SECOND)

static const struct {
    const char *path;
    char *(*keep)(struct api *api, const json_t *reply, struct error *err); /* optional */
    const char *failure;
} steps[] = {
    [TRUST_FETCH] = {TRUST_FETCH_PATH, bundle_keep, "the portal's new authorities were not saved"},
    [TRUST_RENEW] = {RENEWAL_PATH, renewal_keep, "your certificate was not renewed"},
    [TRUST_CONFIRM] = {TRUST_CONFIRM_PATH,
                       .failure = "the portal was not told that you have its new authority"},
};

static enum trust_step step_due(const struct renewer *renewer)
{
    const struct api *api = renewer->api;
    if (clock_steady() < renewer->rest_until)
        return TRUST_SETTLED;
    return trust_next_step(api->notice, api_authorities(api), api_certificate(api));
}

static void give_up(struct renewer *renewer, const struct error *cause)
{
    AUTO_ERROR struct error err = {0};
    error_copy(&err, cause);
    error_prefix(&err, "%s", steps[renewer->step].failure);
    renewer->rest_until = clock_steady() + REST;
    renewer->tell(renewer->context, NULL, &err);
}

static void on_reply(void *context, json_t *reply, const struct error *failure);

static void take_step(struct renewer *renewer, enum trust_step step)
{
    struct api *api = renewer->api;
    AUTO_ERROR struct error err = {0};
    renewer->step = step;
    renewer->has_tried |= step == TRUST_RENEW;
    if (step == TRUST_RENEW && !renewal_check(api, &err)) {
        give_up(renewer, &err);
        return;
    }
    AUTO_JSON json_t *body = step == TRUST_CONFIRM ? trust_confirmation(api_authorities(api))
                             : step == TRUST_RENEW ? json_object()
                                                   : NULL;
    renewer->call = api_send(api, &(struct api_request){steps[step].path, body, .timeout = TIMEOUT,
                                                        .done = on_reply, .context = renewer});
}

static void on_reply(void *context, json_t *reply, const struct error *failure)
{
    struct renewer *renewer = context;
    AUTO_ERROR struct error err = {0};
    renewer->call = NULL;
    AUTO_FREE char *said = reply && steps[renewer->step].keep
                               ? steps[renewer->step].keep(renewer->api, reply, &err)
                               : NULL;
    if (failure || err.code != ERROR_NONE) {
        give_up(renewer, failure ? failure : &err);
        return;
    }
    if (said)
        renewer->tell(renewer->context, said, NULL);
    const enum trust_step next = step_due(renewer);
    if (next == renewer->step)
        renewer->rest_until = clock_steady() + REST;
    else if (next != TRUST_SETTLED)
        take_step(renewer, next);
}

static void start_what_is_due(struct renewer *renewer, bool may_renew)
{
    const enum trust_step step = step_due(renewer);
    if (renewer->call)
        return;
    if (step != TRUST_SETTLED)
        take_step(renewer, step);
    else if (may_renew && renewal_is_due(renewer->api))
        take_step(renewer, TRUST_RENEW);
}

static void look(void *context)
{
    struct renewer *renewer = context;
    timer_start(renewer->api->loop, &renewer->timer, LATER_LOOKS);
    start_what_is_due(renewer, true);
}

static void on_notice(void *context)
{
    struct renewer *renewer = context;
    if (!renewer->call && step_due(renewer) != TRUST_SETTLED)
        timer_start(renewer->api->loop, &renewer->timer, 0);
}

void renewer_start(struct renewer *renewer)
{
    renewer->timer = (struct timer){.fire = look, .context = renewer};
    timer_start(renewer->api->loop, &renewer->timer, FIRST_LOOK);
    renewer->api->noticed = on_notice;
    renewer->api->noticed_context = renewer;
}

void renewer_finish(struct renewer *renewer)
{
    if (timer_running(&renewer->timer))
        start_what_is_due(renewer, !renewer->has_tried);
    while (renewer->call)
        loop_turn(renewer->api->loop);
}

void renewer_stop(struct renewer *renewer)
{
    if (renewer->api)
        renewer->api->noticed = NULL;
    timer_stop(&renewer->timer);
    api_cancel(renewer->call);
    renewer->call = NULL;
}

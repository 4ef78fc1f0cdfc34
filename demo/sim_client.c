#include "demo/sim_client.h"

#include <stdlib.h>

struct identity identity_mint(const struct errands *errands, enum holder_kind kind, const char *id)
{
    const struct portal *portal = errands->portal;
    struct identity identity = {.portal = xstrdup(errands->url),
                                .authorities = xstrdup(portal_keys(portal)->bundle)};
    if (kind == HOLDER_NONE)
        return identity;
    const int64_t life = kind == HOLDER_DEVICE ? portal->settings.device_certificate_life
                                               : portal->settings.staff_certificate_life;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_ISSUED struct issued cert = authority_issue(&portal_keys(portal)->issuing, key, kind, id,
                                                     validity_from(clock_now(), life));
    identity.cert = string_take(&cert.pem);
    identity.key = key_to_pem(key);
    return identity;
}

struct errand *errand_start(struct errands *errands, enum holder_kind kind, const char *id)
{
    struct errand *errand = xcalloc(1, sizeof *errand);
    errand->identity = identity_mint(errands, kind, id);
    errand->api = api_new(errands->loop, &errand->identity);
    errand->notes = json_object();
    errand->errands = errands;
    errand->next = errands->first;
    errands->first = errand;
    return errand;
}

static void on_done(void *context, json_t *body, UNUSED const struct error *err)
{
    struct errand *errand = context;
    errand->call = NULL;
    if (body && errand->on_reply)
        errand->on_reply(errand, body);
}

void errand_send(struct errand *errand, const char *path, json_t *body, errand_reply_fn *on_reply)
{
    errand->on_reply = on_reply;
    errand->call =
        api_send(errand->api, &(struct api_request){path, body, body ? API_CHANGES : API_READS,
                                                    .done = on_done, .context = errand});
    json_decref(body);
}

size_t errands_tidy(struct errands *errands)
{
    size_t count = 0;
    for (struct errand **link = &errands->first; *link;) {
        struct errand *errand = *link;
        if (errand->call) {
            link = &errand->next;
            count++;
            continue;
        }
        *link = errand->next;
        api_free(errand->api);
        identity_free(&errand->identity);
        json_decref(errand->notes);
        free(errand);
    }
    return count;
}

void errands_cancel(struct errands *errands)
{
    for (struct errand *errand = errands->first; errand; errand = errand->next) {
        api_cancel(errand->call);
        errand->call = NULL;
    }
    errands_tidy(errands);
}

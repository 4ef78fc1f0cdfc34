/* What one laptop or member of staff does at the portal, over a connection of its own. */
#pragma once

#include "api/client.h"
#include "demo/organisation.h"
#include "portal/portal.h"

struct errand;

/* Takes a successful reply. The errand goes on only if this sends again. */
typedef void errand_reply_fn(struct errand *errand, const json_t *reply);

struct errand {
    struct identity identity;
    struct api *api;
    json_t *notes; /* an object, for what one call leaves for the next */
    struct errands *errands;
    struct api_call *call;
    errand_reply_fn *on_reply;
    struct errand *next;
};

/* All that are under way. Fill in the first three members. */
struct errands {
    struct loop *loop;
    const struct portal *portal;
    const char *url;
    struct errand *first;
};

/* An identity with a new key and a certificate for that holder; HOLDER_NONE gets neither. */
struct identity identity_mint(const struct errands *errands, enum holder_kind kind, const char *id);

/* The errand belongs to `errands`. Send on it before returning to the loop. */
struct errand *errand_start(struct errands *errands, enum holder_kind kind, const char *id);

/* A POST if there is a body, whose reference is taken. A failure quietly ends the errand: the
 * portal has logged whatever is worth seeing. `on_reply` is optional. */
void errand_send(struct errand *errand, const char *path, json_t *body, errand_reply_fn *on_reply);

/* Frees those that have ended and counts the rest. Not from a reply's callback. */
size_t errands_tidy(struct errands *errands);
void errands_cancel(struct errands *errands);

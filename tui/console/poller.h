/* One GET that is kept fresh. Only one request is under way at a time, and refreshes that events
 * ask for are spaced by how long the last one took, so a busy portal gets fewer of them. */
#pragma once

#include "api/client.h"

struct poller {
    struct api *api;
    int64_t least_pause; /* between refreshes */
    void (*answered)(void *context, json_t *body);
    void *context;

    int64_t longest_pause; /* optional */
    struct error error;    /* of the latest request */
    struct api_call *call;
    struct timer wake;
    int64_t asked_at;
    int64_t earliest; /* for a refresh */
    int64_t latest;
    bool outdated;
};

/* Fills in a zeroed poller. */
void poller_start(struct poller *poller, struct api *api, int64_t least_pause,
                  void (*answered)(void *context, json_t *body), void *context);
void poller_stop(struct poller *poller);

/* What it fetched may have changed. */
void poller_invalidate(struct poller *poller);

/* For when the query changes: clears the error, and cancels a request that is slow. */
void poller_redirect(struct poller *poller);

/* True if a request should be sent now. If not, the loop will wake when one should. */
bool poller_due(struct poller *poller, bool urgent);
void poller_send(struct poller *poller, const char *path);

/* A request has been under way for long enough that the person would notice. */
bool poller_is_slow(const struct poller *poller);

/* Renewing the VM's certificates at half their life, and following a rotation of the portal's
 * authorities. */
#pragma once

#include "agent/portal/credentials.h"
#include "api/model/trust.h"

/* The caller sets the first four. */
struct renewal {
    struct loop *loop;
    const struct agent_settings *settings;
    void (*renewed)(void *context); /* the files have been replaced */
    void *context;

    struct identity identity;
    struct api *api;
    struct api_call *call;
    struct timer timer;
    struct timer follower;
    int64_t follow_after; /* a failure is not repeated sooner for a rotation's sake */
    int64_t not_before;   /* no haste brings a try nearer than this */
};

bool renewal_start(struct renewal *renewal, struct error *err);

/* For when the portal says that the certificate is out of date, or a retired authority's. */
void renewal_hasten(struct renewal *renewal);
/* Takes the step after that delay, unless one is already on its way. A renewal brings the bundle.
 */
void renewal_follow(struct renewal *renewal, enum trust_step step, int64_t delay);

void renewal_stop(struct renewal *renewal);

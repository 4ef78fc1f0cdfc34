/* Renewing the VM's certificates at half their life. */
#pragma once

#include "agent/link/credentials.h"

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
    int64_t not_before; /* no haste brings a try nearer than this */
};

bool renewal_start(struct renewal *renewal, struct error *err);

/* For when the portal says that the certificate has expired. */
void renewal_hasten(struct renewal *renewal);
void renewal_stop(struct renewal *renewal);

/* Renews a staff certificate in the background, whenever that is due, and follows a rotation of the
 * portal's authorities. */
#pragma once

#include "api/client.h"
#include "api/model/trust.h"

/* Its owner sets the first three members. */
struct renewer {
    /* Exactly one of `said` and `err` is set. */
    void (*tell)(void *context, const char *said, const struct error *err);
    void *context;
    struct api *api;

    struct timer timer;
    struct api_call *call;
    enum trust_step step; /* what that call is for */
    bool has_tried;       /* a renewal that was due */
    int64_t rest_until;   /* on the steady clock, after a step of a rotation that led nowhere */
};

/* The first check is delayed briefly, so that it does not slow the program's start. */
void renewer_start(struct renewer *renewer);

/* For a program about to end: does what is due and has not been tried, and waits. */
void renewer_finish(struct renewer *renewer);

/* Harmless on a zeroed renewer. */
void renewer_stop(struct renewer *renewer);

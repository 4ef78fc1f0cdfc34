/* The portal's own record of the VM that is being provisioned. */
#pragma once

#include "portal/dispatch/holders.h"
#include "portal/google/steps.h"

/* Set the first two members. */
struct record {
    struct turn *turn;
    const json_t *instance; /* as Google has it; NULL if it does not */
    struct holder vm;
    bool is_stopped; /* wanted so; known once it is taken up */
    char *token;     /* that it may join with, if one is known */
};

#define AUTO_RECORD AUTO(record_free)

void record_free(struct record *record);

/* Finds or adds the VM, and links it to its machine. With no instance it gets a new token. Fails
 * if the two cannot be made one. */
bool record_settle(struct record *record, struct error *err);
/* Finds it again, and keeps `token` only if that still works. Fails if it has been revoked. */
bool record_find(struct record *record, struct error *err);
/* Gives it a new token, and notes with that that its machine must start afresh. */
bool record_renew_token(struct record *record, struct error *err);
/* Hands its machine over to `vms start` and `vms stop`. */
bool record_take_up(struct record *record, struct error *err);

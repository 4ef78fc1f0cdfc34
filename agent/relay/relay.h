/* The gate owns the SSH port, and every connection that came through it. */
#pragma once

#include "agent/portal/lease.h"
#include "agent/portal/spool.h"
#include "agent/sandbox/sandbox.h"
#include "base/net/url.h"

/* The caller sets the first five, and `listener` to -1. */
struct gate {
    struct loop *loop;
    const struct orders *orders;
    const struct lease *lease;
    struct sandbox *sandbox;
    struct spool *spool;

    bool admitting; /* the caller's to set, while the sandbox is ready for the present orders */
    bool holding;   /* callers are left waiting in the kernel's queue */
    int listener;
    struct timer rest;
    struct connection *connections;
    int64_t last_left;  /* when a session last ended, on the steady clock */
    int64_t last_knock; /* when a connection last came, admitted or not */
    json_t *refusals;   /* when each device's latest was reported */
};

/* A port of 0 is replaced by the one chosen. */
bool gate_open(struct gate *gate, struct endpoint *endpoint, struct error *err);

/* Gives up the port, and closes every connection for that reason. */
void gate_close(struct gate *gate, const char *reason);

/* While the sandbox is starting, callers wait and are not turned away. */
void gate_hold_callers(struct gate *gate, bool holding);

/* Call it when the lease has been extended. */
void gate_resume(struct gate *gate);

/* Closes the device's connections, and returns how many there were. It also drops every
 * connection whose login is not known yet, since that could be the device's. */
int64_t gate_cut_device(struct gate *gate, const char *device);

void gate_end_session(struct gate *gate, const char *session);
void gate_end_all(struct gate *gate, const char *reason);

/* When a session was last open, on the steady clock; 0 if none has been. */
int64_t gate_last_used(const struct gate *gate);

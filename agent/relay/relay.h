/* The relay listens on the SSH port, starts an sshd for each connection, passes bytes between the
 * two while the lease holds, and reports the sessions. */
#pragma once

#include "agent/portal/lease.h"
#include "agent/portal/spool.h"
#include "agent/sandbox/sandbox.h"
#include "base/net/url.h"

/* The caller sets the first five, and `listener` to -1. */
struct relay {
    struct loop *loop;
    const struct desired_state *desired;
    const struct lease *lease;
    struct sandbox *sandbox;
    struct spool *spool;

    bool admitting; /* the caller sets it while the sandbox is ready */
    bool paused;    /* new connections wait in the listen queue */
    int listener;
    struct timer retry;
    struct connection *connections;
    int64_t last_session_end; /* when a session last ended, on the steady clock */
    int64_t last_accept;      /* when a connection last came, admitted or not */
    json_t *refusals;         /* by device, when a refusal was last reported */
};

/* A port of 0 is replaced by the one chosen. */
bool relay_open(struct relay *relay, struct endpoint *endpoint, struct error *err);

/* Gives up the port, and closes every connection for that reason. */
void relay_close(struct relay *relay, const char *reason);

/* While the sandbox is starting, new connections wait instead of being refused. */
void relay_pause_accepting(struct relay *relay, bool paused);

/* Call it when the lease has been extended. */
void relay_resume(struct relay *relay);

/* Closes the device's connections, and returns how many there were. It also drops every
 * connection whose login is not known yet, since that could be the device's. */
int64_t relay_cut_device(struct relay *relay, const char *device);

void relay_end_session(struct relay *relay, const char *session);
void relay_end_all(struct relay *relay, const char *reason);

/* When a session was last open, on the steady clock; 0 if none has been. */
int64_t relay_last_used(const struct relay *relay);

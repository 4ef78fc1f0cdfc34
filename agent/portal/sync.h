/* The agent's link to the portal. It sends reports, and receives the desired state and the lease.
 * One long poll is always open. Changes go in a second request, so the poll need not be
 * cancelled. */
#pragma once

#include "agent/portal/backoff.h"
#include "agent/portal/credentials.h"
#include "agent/portal/desired_state.h"
#include "agent/portal/lease.h"
#include "agent/portal/spool.h"

enum {
    SYNC_MOST_CALLS = 4
};

struct sync_call {
    struct sync *sync;
    struct api_call *call; /* NULL while the slot is free */
    int64_t sent;
    int64_t first_seq; /* of its reports; 0 with none */
    bool shows_witness;
    bool may_be_brief; /* the reply may say only that nothing has changed */
};

/* The caller sets the first eight. */
struct sync {
    struct loop *loop;
    const struct agent_settings *settings;
    struct spool *spool;
    void (*received)(void *context); /* must apply the desired state before it returns */
    void (*revoked)(void *context, const struct error *why);
    void (*describe)(void *context, json_t *request); /* adds the gauges */
    bool (*is_in_use)(void *context);
    void *context;

    struct desired_state desired;
    struct lease lease;
    char *vm; /* its id */

    struct identity identity;
    struct api *api;
    struct renewal renewal;
    bool renewed; /* the client still has the old certificate */
    struct sync_call calls[SYNC_MOST_CALLS];
    struct timer timer;
    const char *actual; /* NULL until it is known */
    char *detail;
    json_t *in_force;
    bool has_changes;
    bool witness_shown; /* to the portal process that is answering now */
    int64_t sent_seq;   /* the spool's last when reports were last sent */
    int64_t report_at;  /* reports that the portal did not store are resent no sooner */
    int64_t hold_until; /* nothing is sent before then */
    int64_t read_at;    /* when the full desired state last arrived */
    struct backoff backoff;
    int64_t retry_at;
    int64_t idle_until; /* after a failure, an idle sandbox retries no sooner */
    char *last_error;   /* the latest that was logged */
};

bool sync_start(struct sync *sync, struct error *err);
void sync_stop(struct sync *sync);

/* For a revoked VM on which no process of the sandbox is left. It waits for the reply. */
void sync_send_final_report(struct sync *sync);

/* Schedules a sync, if there is anything to send. */
void sync_soon(struct sync *sync);

/* Sends nothing for that long, or until it is called again with 0. */
void sync_hold(struct sync *sync, int64_t span);

/* `actual` must be a constant. */
void sync_set_status(struct sync *sync, const char *actual, const char *detail);

/* Takes the reference, which may be NULL. */
void sync_set_in_force(struct sync *sync, json_t *in_force);

/* True while reports are waiting and the portal is answering. */
bool sync_is_delivering(const struct sync *sync);

/* One life of a sandbox, from a start to a stop. While it has processes it outlasts the agent. */
#pragma once

#include "agent/portal/desired_state.h"
#include "agent/process/remover.h"
#include "agent/settings.h"
#include "api/model/set_aside.h"

/* The caller sets the first four. */
struct life {
    struct loop *loop;
    const struct agent_settings *settings;
    void (*ended)(void *context); /* an ephemeral home is gone, or wiping it has failed */
    void *context;

    /* NULL between lives. It has `boot`, `number`, `started` and `ephemeral`; `folders`, which its
     * container is made with, and `connected`, what became of them; the portal's `epoch`,
     * `witnessed` and `concerns` as it began; and once it is over, `ended` and perhaps `set_aside`.
     */
    json_t *record;
    bool unsaved;
    struct remover wiper; /* its `failure` is also that of setting the home aside */
};

/* Takes up the life that an earlier agent left. */
void life_open(struct life *life);
void life_close(struct life *life);

/* True if it must end before the sandbox may run under these orders. */
bool life_is_over(const struct life *life, const struct orders *orders, const char *boot);

/* Begins one, unless there is one. */
bool life_begin(struct life *life, const struct orders *orders, const char *boot,
                struct error *err);

/* Sets a member of the record, and takes the reference. */
bool life_set(struct life *life, const char *key, json_t *value, struct error *err);

/* Why an ephemeral home must be kept if its life ends under these orders. It is wiped only after a
 * stop by its owner or by idleness, with nothing about the owner in question since it began. */
enum set_aside_cause life_judge_end(const struct life *life, const struct orders *orders,
                                    const char *boot);

/* Call it only when no process is left. False until an ephemeral home is wiped or set aside. */
bool life_end(struct life *life, enum set_aside_cause cause);

/* For an agent that stops with no process left. An ephemeral home stays for the next agent. */
void life_leave(struct life *life);

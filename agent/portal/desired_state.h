/* The desired state: everything that the portal wants the agent to enforce, as of one version. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Everything points into `source`. */
struct desired_state {
    json_t *source; /* NULL until the portal has answered */
    const char *epoch;
    int64_t witnessed; /* changes when the portal finds that it was rolled back */
    int64_t version;
    const char *vm;
    bool running;
    int64_t lease;         /* 0 is off */
    const json_t *devices; /* without those that are revoked and whose cut is confirmed */
    const json_t *revoked; /* the ids of all that are revoked */
    const json_t *end_sessions;
    const json_t *authorities;
    const char *transfer;
    bool forwarding;
    int64_t generation; /* rises with every stop and start, so that a stop is never missed */
    bool ephemeral;
    bool staff_stopped; /* this and the next three are sent only for an ephemeral sandbox */
    int64_t concerns;   /* differs after any block or alert that concerns the owner */
    bool in_question;   /* the owner is suspended, or has a laptop on hold */
    const json_t *set_aside;
    json_t *egress; /* these four may be NULL */
    json_t *limits;
    json_t *folders;
    const json_t *claude;
};

/* Replaces the desired state. Fails if the reply lacks a member, or holds text that would be unsafe
 * in sshd's files. */
bool desired_state_read(struct desired_state *desired, json_t *reply, struct error *err);
void desired_state_free(struct desired_state *desired);

/* The owner's device with that id, or NULL. */
const json_t *desired_state_device(const struct desired_state *desired, const char *id);
bool desired_state_allows(const struct desired_state *desired, const char *device);

/* True for a device of the owner's that is revoked or held. */
bool desired_state_blocks(const struct desired_state *desired, const char *device);

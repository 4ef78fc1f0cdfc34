/* The VM's two certificates: X.509 towards the portal, and SSH towards laptops. */
#pragma once

#include "agent/settings.h"
#include "api/client.h"
#include "api/model/trust.h"
#include "base/crypto/pki.h"

bool credentials_exist(const char *agent_folder);
bool credentials_load(const struct agent_settings *settings, struct identity *identity,
                      struct error *err);

/* The body that asks for both, which the caller owns; or NULL. */
json_t *credentials_request(const struct agent_settings *settings, EVP_PKEY *key,
                            struct error *err);

/* Keeps what the portal sent in answer. */
bool credentials_save(const struct agent_settings *settings, const EVP_PKEY *key,
                      const json_t *reply, struct error *err);

/* The settings hold the kind, and the account if one was named; the identity holds the portal and
 * its authority. Returns the portal's reply, which the caller owns. */
json_t *agent_join(struct agent_settings *settings, const struct identity *identity,
                   const char *token, struct error *err);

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
void renewal_run_soon(struct renewal *renewal);
/* Takes the step after that delay, unless one is already on its way. A renewal brings the bundle.
 */
void renewal_follow(struct renewal *renewal, enum trust_step step, int64_t delay);

void renewal_stop(struct renewal *renewal);

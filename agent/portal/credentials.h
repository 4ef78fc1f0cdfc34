/* The VM's two certificates: X.509 for the portal, and SSH for laptops. The agent gets them by
 * joining, and renews them halfway through their validity or when the portal's authorities
 * rotate. */
#pragma once

#include "agent/settings.h"
#include "api/client.h"
#include "api/model/trust.h"
#include "base/crypto/pki.h"

bool credentials_exist(const char *agent_folder);
bool credentials_load(const struct agent_settings *settings, struct identity *identity,
                      struct error *err);

/* Returns the request body that asks for both certificates, or NULL. The caller owns it. */
json_t *credentials_request(const struct agent_settings *settings, EVP_PKEY *key,
                            struct error *err);

/* Saves the certificates in the portal's reply. */
bool credentials_save(const struct agent_settings *settings, const EVP_PKEY *key,
                      const json_t *reply, struct error *err);

/* Trades a token from `sandbox-admin vms add` for the certificates. The settings hold the kind, and
 * the account if one was named. The identity holds the portal and its authority. Returns the
 * portal's reply, which the caller owns. */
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
    int64_t follow_after; /* after a failure, no step of a rotation is tried before then */
    int64_t not_before;   /* renewal_run_soon waits until then */
};

bool renewal_start(struct renewal *renewal, struct error *err);

/* Call it when the portal refuses the certificate as out of date or from a retired authority. */
void renewal_run_soon(struct renewal *renewal);

/* Takes a step of an authority rotation after that delay, unless one is under way. The step that
 * fetches the new authorities is a renewal. */
void renewal_follow(struct renewal *renewal, enum trust_step step, int64_t delay);

void renewal_stop(struct renewal *renewal);

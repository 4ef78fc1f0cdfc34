/* What a laptop keeps in its folder:
 *   connect.conf  the portal's address
 *   ca.pem        the authorities that it trusts
 *   device.pem    its key and certificate, in one file so that both are replaced at once
 *   device.lock   held by whoever is replacing them */
#pragma once

#include "api/auth/identity.h"
#include "api/client.h"
#include "base/clock.h"

#include <openssl/types.h>
#include <stdint.h>

bool state_exists(const char *folder);

/* Fails with advice to enroll if the laptop has not. */
bool state_load(const char *folder, struct identity *identity, struct error *err);

/* Trusts the `authorities` of the portal's reply from now on. */
bool state_save_authorities(const char *folder, const json_t *reply, struct error *err);

/* Keeps the key with the `certificate` and `authorities` of the portal's reply. */
bool state_save(const char *folder, const char *portal, const EVP_PKEY *key, const json_t *reply,
                struct error *err);

/* When that was last done, by this laptop's clock. */
int64_t state_saved_at(const char *folder);

#define AUTO_UNLOCK AUTO(state_unlock)
#define STATE_LOCK_TIMEOUT (30 * SECOND)

/* Waits that long for the right to replace the certificate. Returns the lock, or -1, with
 * ERROR_CONFLICT if another run has it. Readers need none. */
int state_lock(const char *folder, int64_t timeout, struct error *err);
void state_unlock(const int *lock);

/* As api_call_once, but it also looks into whether this laptop's clock is behind a failure. */
json_t *call_portal(const struct identity *identity, struct api_request request, struct error *err);

/* Reporting a wrong clock, which otherwise shows only as certificates that make no sense. */

/* "This laptop's clock is 2 hours ahead of the portal's. ...", or NULL for a difference too small
 * to matter. `skew` is how far it is ahead. The caller frees the result. */
char *skew_sentence(int64_t skew);

/* If the error is about a certificate's dates, asks the portal for the time, and adds to the
 * error's next step how far this laptop's clock is off. */
void skew_explain(const struct identity *identity, struct error *err);

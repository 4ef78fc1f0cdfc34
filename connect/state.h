/* What a laptop keeps in its folder:
 *   connect.conf  the portal's address
 *   ca.pem        the authorities that it trusts
 *   device.pem    its key and certificate, in one file so that both are replaced at once */
#pragma once

#include "api/client.h"

#include <openssl/types.h>

bool state_exists(const char *folder);

/* Fails with advice to enroll if the laptop has not. */
bool state_load(const char *folder, struct identity *identity, struct error *err);

/* Keeps the key with the `certificate` and `authorities` of the portal's reply. */
bool state_save(const char *folder, const char *portal, const EVP_PKEY *key, const json_t *reply,
                struct error *err);

/* One call on a connection of its own. The caller owns the reply. */
json_t *call_portal(const struct identity *identity, struct api_request request, struct error *err);

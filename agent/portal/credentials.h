/* The VM's two certificates: X.509 towards the portal, and SSH towards laptops. */
#pragma once

#include "agent/settings.h"
#include "api/client.h"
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

/* What the portal gives a laptop for SSH, checked before any of it reaches ssh. */
#pragma once

#include "api/auth/identity.h"
#include "base/json.h"
#include "base/net/url.h"
#include "base/strlist.h"

#include <openssl/types.h>

#define AUTO_SSH_ACCESS AUTO(ssh_access_free)

/* Its strings point into the row that it was read from. */
struct destination {
    const char *id; /* the one name that its host certificate is for */
    const char *name;
    const char *account;
    struct endpoint endpoint;
};

bool destination_read(struct destination *destination, const json_t *vm, struct error *err);

/* A key that is for one connection, and its certificate. */
struct ssh_access {
    EVP_PKEY *key;
    json_t *reply;
    const char *certificate;
    struct destination destination;
};

/* `vm` is NULL for the owner's only one. One that is stopped is started, and waited for. Call
 * ssh_access_free whatever the result. */
bool ssh_access_obtain(struct ssh_access *grant, const char *folder,
                       const struct identity *identity, const char *vm, struct error *err);
void ssh_access_free(struct ssh_access *grant);

/* The owner's VMs, as a list that the caller owns. */
json_t *vms_fetch(const char *folder, const struct identity *identity, struct error *err);

/* Where ssh_access_obtain and vms_fetch save the host authority, for ssh. The caller frees the
 * path. */
char *known_hosts_path(const char *folder);

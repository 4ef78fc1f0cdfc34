/* The two SSH authorities: one vouches for laptops to VMs, the other for VMs to laptops. */
#pragma once

#include "base/crypto/pki.h"
#include "base/json.h"

struct ssh_authority {
    EVP_PKEY *key;
    struct strlist trusted; /* public keys that are to be trusted, the signing one first */
};

/* `name` is the stem of its two files in the folder. */
bool ssh_authority_create(const char *folder, const char *name, struct error *err);

/* Call ssh_authority_free whatever the result. */
bool ssh_authority_load(struct ssh_authority *authority, const char *folder, const char *name,
                        struct error *err);
void ssh_authority_free(struct ssh_authority *authority);

/* Adds another generation's key to those that are to be trusted. */
bool ssh_authority_trust(struct ssh_authority *authority, const char *folder, const char *name,
                         struct error *err);

void ssh_authority_remove_key(const char *folder, const char *name);

/* The trusted keys as a list of lines. */
json_t *ssh_authority_bundle(const struct ssh_authority *authority);

enum ssh_cert_kind {
    SSH_CERT_USER = 1,
    SSH_CERT_HOST = 2,
};

struct ssh_cert {
    enum ssh_cert_kind kind;
    uint64_t serial;
    const char *key_id;
    const char *principal;
    int64_t from;
    int64_t until;
    bool forwarding; /* a user certificate always permits a terminal, and only this besides */
};

/* Random, and small enough for any JSON reader. */
uint64_t ssh_new_serial(void);

/* The certificate as one line. The caller frees it. */
char *ssh_authority_issue(const struct ssh_authority *authority, const EVP_PKEY *public_key,
                          const struct ssh_cert *cert);

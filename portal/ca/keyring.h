/* The portal's authorities through their rotations. A generation is one X.509 and two SSH
 * authorities: number 0 lies in authority/, and each later one in authority/N/. The store says
 * which of them count, so files that a crash left behind mean nothing. */
#pragma once

#include "portal/ca/authority.h"
#include "portal/ca/ssh.h"

/* The generations that are trusted: one, or two during an overlap. All below are retired. */
struct rotation {
    int64_t oldest;
    int64_t newest;
};

/* The authorities as of one step of a rotation. They never change, and last until the keyring is
 * freed, so any thread may use them.
 *
 * During an overlap, each thing is signed by a generation that whoever checks it already trusts. */
struct keys {
    struct rotation rotation;
    struct authority serving;          /* the oldest: the portal's certificate, and checkpoints */
    struct authority issuing;          /* the newest: holders' certificates */
    struct ssh_authority ssh_users;    /* signs with the oldest, which every VM trusts */
    struct ssh_authority ssh_hosts;    /* with the newest: laptops ask before each connection */
    STACK_OF(X509) * certs;            /* of every generation, by number */
    char *bundle;                      /* PEM of those that are trusted, the newest first */
    char *retired;                     /* and of the rest, likewise */
    char *notice, *notice_unconfirmed; /* as in api/model/trust.h; NULL while there is no need */
    struct keys *earlier;
};

bool keys_overlap(const struct keys *keys);

struct keyring;

struct keyring *keyring_new(const char *portal_folder);
void keyring_free(struct keyring *keyring);

/* Puts that step to use, unless it is already. For one thread
 * at a time. After a failure the earlier step stays in use. */
bool keyring_follow(struct keyring *keyring, struct rotation rotation, struct error *err);

/* Removes the keys of the retired generations, and that of a request which has been installed. */
void keyring_remove_spent(const struct keyring *keyring);

/* NULL until a step has been followed. */
const struct keys *keyring_keys(const struct keyring *keyring);

/* Writes a generation that is not in use, with new SSH authorities. */
bool keyring_write(const char *portal_folder, int64_t number, const struct authority *x509,
                   struct error *err);

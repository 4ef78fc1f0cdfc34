#include "portal/ca/keyring.h"

#include "api/model/trust.h"
#include "base/buf.h"
#include "base/file.h"
#include "portal/ca/subordinate.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SSH_USERS "ssh_user"
#define SSH_HOSTS "ssh_host"

struct keyring {
    char *portal_folder;
    struct keys *_Atomic keys;
};

static char *folder_of(const char *portal_folder, int64_t number)
{
    return number ? xasprintf("%s/" AUTHORITY_FOLDER "/%" PRId64, portal_folder, number)
                  : path_join(portal_folder, AUTHORITY_FOLDER);
}

bool keyring_write(const char *portal_folder, int64_t number, const struct authority *x509,
                   struct error *err)
{
    AUTO_FREE char *folder = folder_of(portal_folder, number);
    return folder_create(folder, err) && authority_save(x509, folder, err) &&
           ssh_authority_create(folder, SSH_USERS, err) &&
           ssh_authority_create(folder, SSH_HOSTS, err);
}

bool keys_overlap(const struct keys *keys)
{
    return keys->rotation.oldest < keys->rotation.newest;
}

static void keys_free(struct keys *keys)
{
    authority_free(&keys->serving);
    authority_free(&keys->issuing);
    ssh_authority_free(&keys->ssh_users);
    ssh_authority_free(&keys->ssh_hosts);
    certs_release(&keys->certs);
    free(keys->bundle);
    free(keys->retired);
    free(keys->notice);
    free(keys->notice_unconfirmed);
    free(keys);
}

static bool load_signers(struct keys *keys, const char *portal_folder, struct error *err)
{
    AUTO_FREE char *oldest = folder_of(portal_folder, keys->rotation.oldest);
    AUTO_FREE char *newest = folder_of(portal_folder, keys->rotation.newest);
    return authority_load(&keys->serving, oldest, err) &&
           authority_load(&keys->issuing, newest, err) &&
           ssh_authority_load(&keys->ssh_users, oldest, SSH_USERS, err) &&
           ssh_authority_load(&keys->ssh_hosts, newest, SSH_HOSTS, err) &&
           (!keys_overlap(keys) || (ssh_authority_trust(&keys->ssh_users, newest, SSH_USERS, err) &&
                                    ssh_authority_trust(&keys->ssh_hosts, oldest, SSH_HOSTS, err)));
}

static bool load_certs(struct keys *keys, const char *portal_folder, struct error *err)
{
    AUTO_BUF struct buf trusted = {0};
    AUTO_BUF struct buf retired = {0};
    for (int64_t number = keys->rotation.newest; number >= 0; number--) {
        AUTO_FREE char *folder = folder_of(portal_folder, number);
        X509 *cert = authority_read_certificate(folder, err);
        if (!cert)
            return false;
        if (!sk_X509_unshift(keys->certs, cert))
            fatal("out of memory");
        AUTO_FREE char *pem = cert_to_pem(cert);
        buf_add(number < keys->rotation.oldest ? &retired : &trusted, pem);
    }
    keys->bundle = buf_take(&trusted);
    keys->retired = buf_take(&retired);
    return true;
}

/* A subordinate sends the trust notice from the start, so that staff who were given the
 * organisation's root come to trust only the portal's authority. */
static void write_notices(struct keys *keys)
{
    if (keys->rotation.newest == 0 && !authority_is_subordinate(&keys->serving))
        return;
    keys->notice = xstrdup(trust_digest(keys->bundle).text);
    keys->notice_unconfirmed = xasprintf("%s" TRUST_UNCONFIRMED, keys->notice);
}

/* Certificates stay, since they check what was signed at the time. */
void keyring_remove_spent(const struct keyring *keyring)
{
    const struct keys *keys = keyring->keys;
    const char *portal_folder = keyring->portal_folder;
    subordinate_forget(portal_folder, &keys->issuing);
    for (int64_t number = 0; number < keys->rotation.oldest; number++) {
        AUTO_FREE char *folder = folder_of(portal_folder, number);
        authority_remove_key(folder);
        ssh_authority_remove_key(folder, SSH_USERS);
        ssh_authority_remove_key(folder, SSH_HOSTS);
    }
}

bool keyring_follow(struct keyring *keyring, struct rotation rotation, struct error *err)
{
    struct keys *earlier = keyring->keys;
    if (earlier && earlier->rotation.oldest == rotation.oldest &&
        earlier->rotation.newest == rotation.newest)
        return true;
    struct keys *keys = xcalloc(1, sizeof *keys);
    *keys = (struct keys){rotation, .certs = sk_X509_new_null(), .earlier = earlier};
    if (!load_signers(keys, keyring->portal_folder, err) ||
        !load_certs(keys, keyring->portal_folder, err)) {
        keys_free(keys);
        return advise(err, "Put back portal.db and " AUTHORITY_FOLDER "/ from one backup.");
    }
    write_notices(keys);
    keyring->keys = keys;
    return true;
}

const struct keys *keyring_keys(const struct keyring *keyring)
{
    return keyring->keys;
}

struct keyring *keyring_new(const char *portal_folder)
{
    struct keyring *keyring = xcalloc(1, sizeof *keyring);
    keyring->portal_folder = xstrdup(portal_folder);
    return keyring;
}

void keyring_free(struct keyring *keyring)
{
    if (!keyring)
        return;
    for (struct keys *keys = keyring->keys, *earlier; keys; keys = earlier) {
        earlier = keys->earlier;
        keys_free(keys);
    }
    free(keyring->portal_folder);
    free(keyring);
}

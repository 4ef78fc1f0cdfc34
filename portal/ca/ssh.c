#include "portal/ca/ssh.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/crypto/sshkey.h"
#include "base/file.h"

#include <openssl/rand.h>
#include <unistd.h>

bool ssh_authority_create(const char *folder, const char *name, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = ssh_key_generate();
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_FREE char *line = ssh_key_line(key);
    AUTO_FREE char *bundle = xasprintf("%s\n", line);
    AUTO_FREE char *key_path = xasprintf("%s/%s.key", folder, name);
    AUTO_FREE char *bundle_path = xasprintf("%s/%s.pub", folder, name);
    return file_write(key_path, key_pem, FILE_PRIVATE, err) &&
           file_write(bundle_path, bundle, FILE_PUBLIC, err);
}

bool ssh_authority_load(struct ssh_authority *authority, const char *folder, const char *name,
                        struct error *err)
{
    AUTO_FREE char *key_path = xasprintf("%s/%s.key", folder, name);
    AUTO_FREE char *bundle_path = xasprintf("%s/%s.pub", folder, name);
    AUTO_WIPE char *key_pem = file_read(key_path, err);
    AUTO_FREE char *bundle = key_pem ? file_read(bundle_path, err) : NULL;
    if (!bundle)
        return false;
    authority->key = key_from_pem(key_pem);
    strlist_split(&authority->trusted, bundle, "\r\n");
    AUTO_KEY EVP_PKEY *first =
        authority->trusted.count ? ssh_key_from_line(authority->trusted.items[0], err) : NULL;
    if (authority->key && first && EVP_PKEY_eq(authority->key, first) == 1)
        return true;
    return fail(err, ERROR_FAILED, "%s is not the key of the first line of %s", key_path,
                bundle_path);
}

bool ssh_authority_trust(struct ssh_authority *authority, const char *folder, const char *name,
                         struct error *err)
{
    struct ssh_authority other = {0};
    const bool loaded = ssh_authority_load(&other, folder, name, err);
    if (loaded)
        strlist_add(&authority->trusted, other.trusted.items[0]);
    ssh_authority_free(&other);
    return loaded;
}

void ssh_authority_remove_key(const char *folder, const char *name)
{
    AUTO_FREE char *key_path = xasprintf("%s/%s.key", folder, name);
    unlink(key_path);
}

void ssh_authority_free(struct ssh_authority *authority)
{
    key_release(&authority->key);
    strlist_free(&authority->trusted);
}

json_t *ssh_authority_bundle(const struct ssh_authority *authority)
{
    return json_from_texts(&authority->trusted);
}

uint64_t ssh_new_serial(void)
{
    uint64_t serial = 0;
    if (RAND_bytes((unsigned char *)&serial, sizeof serial) != 1)
        fatal("the system gives no random numbers");
    return serial >> 11;
}

/* The layout is that of OpenSSH's PROTOCOL.certkeys, where extensions stand in sorted order. */
char *ssh_authority_issue(const struct ssh_authority *authority, const EVP_PKEY *public_key,
                          const struct ssh_cert *cert)
{
    AUTO_BUF struct buf principals = {0};
    ssh_put_text(&principals, cert->principal);
    AUTO_BUF struct buf extensions = {0};
    if (cert->forwarding) {
        ssh_put_text(&extensions, "permit-port-forwarding");
        ssh_put_text(&extensions, "");
    }
    if (cert->kind == SSH_CERT_USER) {
        ssh_put_text(&extensions, "permit-pty");
        ssh_put_text(&extensions, "");
    }

    AUTO_FREE char *nonce = secret_random(32);
    AUTO_BUF struct buf blob = {0};
    ssh_put_text(&blob, SSH_CERT_TYPE);
    ssh_put_text(&blob, nonce);
    ssh_put_raw_key(&blob, public_key);
    ssh_put_u64(&blob, cert->serial);
    ssh_put_u32(&blob, cert->kind);
    ssh_put_text(&blob, cert->key_id);
    ssh_put_bytes(&blob, &principals);
    ssh_put_u64(&blob, (uint64_t)(cert->from / SECOND));
    ssh_put_u64(&blob, (uint64_t)(cert->until / SECOND));
    ssh_put_text(&blob, ""); /* no critical options */
    ssh_put_bytes(&blob, &extensions);
    ssh_put_text(&blob, ""); /* reserved */
    ssh_put_key(&blob, authority->key);
    ssh_put_signature(&blob, authority->key, &blob);
    return ssh_line(SSH_CERT_TYPE, &blob);
}

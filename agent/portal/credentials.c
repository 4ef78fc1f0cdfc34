#include "agent/portal/credentials.h"

#include "api/model/trust.h"
#include "base/file.h"
#include "base/text.h"

bool credentials_exist(const char *agent_folder)
{
    AUTO_FREE char *path = path_join(agent_folder, AGENT_IDENTITY_FILE);
    return file_exists(path);
}

bool credentials_load(const struct agent_settings *settings, struct identity *identity,
                      struct error *err)
{
    AUTO_FREE char *authorities = path_join(settings->folder, AGENT_AUTHORITIES_FILE);
    AUTO_FREE char *own = path_join(settings->folder, AGENT_IDENTITY_FILE);
    if (identity_set_portal(identity, settings->portal, err) &&
        identity_read_authorities(identity, authorities, err) &&
        identity_read_certificate(identity, own, NULL, err))
        return true;
    return advise(err, "Put back the files in %s, or revoke this VM and join as a new one.",
                  settings->folder);
}

json_t *credentials_request(const struct agent_settings *settings, EVP_PKEY *key, struct error *err)
{
    AUTO_FREE char *line = file_read_in(settings->sshd_folder, HOST_PUBLIC_KEY_FILE, err);
    if (!line)
        return NULL;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " \n");
    if (words.count < 2) {
        error_set(err, ERROR_FAILED, "%s/" HOST_PUBLIC_KEY_FILE " holds no key",
                  settings->sshd_folder);
        return NULL;
    }
    AUTO_FREE char *host_key = xasprintf("%s %s", words.items[0], words.items[1]);
    AUTO_FREE char *csr = csr_create(key);
    json_t *request = json_object();
    json_set_text(request, "csr", csr);
    json_set_text(request, "host_key", host_key);
    return request;
}

bool credentials_save(const struct agent_settings *settings, const EVP_PKEY *key,
                      const json_t *reply, struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(json_text(reply, "certificate"));
    AUTO_FREE char *bundle = trust_read_bundle(reply, err);
    AUTO_FREE char *host = xasprintf("%s\n", json_text(reply, "host_certificate"));
    if (!cert || !bundle || EVP_PKEY_eq(X509_get0_pubkey(cert), key) != 1 ||
        !text_starts_with(host, "ssh-ed25519-cert-v01@openssh.com ")) {
        error_set(err, ERROR_FAILED, "the portal sent no certificates for this VM's keys");
        return advise(err, "Check that agent and portal are of the same release.");
    }
    AUTO_FREE char *cert_pem = cert_to_pem(cert);
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_WIPE char *own = xasprintf("%s%s", key_pem, cert_pem);

    /* The identity comes last, because its dates say when all of this is next due. */
    return file_write_in(settings->sshd_folder, HOST_CERTIFICATE_FILE, host, FILE_PUBLIC, err) &&
           file_write_in(settings->folder, AGENT_AUTHORITIES_FILE, bundle, FILE_PUBLIC, err) &&
           file_write_in(settings->folder, AGENT_IDENTITY_FILE, own, FILE_PRIVATE, err);
}

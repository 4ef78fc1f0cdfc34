#include "connect/state.h"

#include "base/config.h"
#include "base/file.h"
#include "base/pki.h"

#define SETTINGS_FILE "connect.conf"
#define AUTHORITIES_FILE "ca.pem"
#define DEVICE_FILE "device.pem"

struct laptop_settings {
    char *portal;
};

static const struct config_key keys[] = {
    {"portal", CONFIG_TEXT, offsetof(struct laptop_settings, portal), "",
     .help = "The portal's address."},
    {0},
};

bool state_exists(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, DEVICE_FILE);
    return file_exists(path);
}

bool state_load(const char *folder, struct identity *identity, struct error *err)
{
    if (!state_exists(folder)) {
        error_set(err, ERROR_NO_CERTIFICATE, "this laptop is not enrolled: %s has no %s", folder,
                  DEVICE_FILE);
        return advise(err, "Run the 'sandbox-connect enroll' command from your invite.");
    }
    AUTO_FREE char *settings_path = path_join(folder, SETTINGS_FILE);
    AUTO_FREE char *authorities_path = path_join(folder, AUTHORITIES_FILE);
    AUTO_FREE char *device_path = path_join(folder, DEVICE_FILE);
    struct laptop_settings settings = {0};
    const bool loaded = config_load(keys, settings_path, &settings, err) &&
                        identity_set_portal(identity, settings.portal, err) &&
                        identity_read_authorities(identity, authorities_path, err) &&
                        identity_read_certificate(identity, device_path, NULL, err);
    config_free(keys, &settings);
    if (!loaded && err->code == ERROR_IDENTITY_UNUSABLE)
        error_set_next(err, "The file is damaged. Enroll again with 'sandbox-connect enroll'.");
    return loaded;
}

bool state_save(const char *folder, const char *portal, const EVP_PKEY *key, const json_t *reply,
                struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(json_text(reply, "certificate"));
    AUTO_CERT X509 *authority = cert_from_pem(json_text(reply, "authorities"));
    if (!cert || !authority || EVP_PKEY_eq(X509_get0_pubkey(cert), key) != 1) {
        error_set(err, ERROR_FAILED, "the portal sent no certificate for this laptop's key");
        return advise(err, "Nothing was changed here. Tell your helpdesk.");
    }
    AUTO_FREE char *settings = xasprintf("portal = %s\n", portal);
    AUTO_FREE char *cert_pem = cert_to_pem(cert);
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_WIPE char *device = xasprintf("%s%s", key_pem, cert_pem);
    return file_write_in(folder, SETTINGS_FILE, settings, FILE_PUBLIC, err) &&
           file_write_in(folder, AUTHORITIES_FILE, json_text(reply, "authorities"), FILE_PUBLIC,
                         err) &&
           file_write_in(folder, DEVICE_FILE, device, FILE_PRIVATE, err);
}

json_t *call_portal(const struct identity *identity, struct api_request request, struct error *err)
{
    struct loop *loop = loop_new();
    struct api *api = api_new(loop, identity);
    json_t *reply = api_wait(api, request, err);
    api_free(api);
    loop_free(loop);
    return reply;
}

#include "connect/state.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/net/url.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETTINGS_FILE "connect.conf"
#define AUTHORITIES_FILE "ca.pem"
#define DEVICE_FILE "device.pem"
#define LOCK_FILE "device.lock"
#define LOCK_INTERVAL (SECOND / 50)

struct laptop_settings {
    char *portal;
};

static const struct config_key keys[] = {
    {"portal", CONFIG_TEXT, offsetof(struct laptop_settings, portal), "", .required = true,
     .check = url_check_portal, .help = "The portal's address."},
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
        return advise(err, "Run the 'sandbox-connect enroll' command that your helpdesk gave you.");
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

bool state_save_authorities(const char *folder, const json_t *reply, struct error *err)
{
    AUTO_FREE char *bundle = trust_read_bundle(reply, err);
    return bundle && file_write_in(folder, AUTHORITIES_FILE, bundle, FILE_PUBLIC, err);
}

bool state_save(const char *folder, const char *portal, const EVP_PKEY *key, const json_t *reply,
                struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(json_text(reply, "certificate"));
    if (!cert || EVP_PKEY_eq(X509_get0_pubkey(cert), key) != 1) {
        error_set(err, ERROR_FAILED, "the portal sent no certificate for this laptop's key");
        return advise(err, "Nothing was changed here. Tell your helpdesk.");
    }
    AUTO_FREE char *settings_path = path_join(folder, SETTINGS_FILE);
    AUTO_FREE char *address = xstrdup(portal);
    AUTO_FREE char *cert_pem = cert_to_pem(cert);
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_WIPE char *device = xasprintf("%s%s", key_pem, cert_pem);
    return state_save_authorities(folder, reply, err) &&
           config_save(keys, settings_path, &(struct laptop_settings){address}, FILE_PUBLIC, err) &&
           file_write_in(folder, DEVICE_FILE, device, FILE_PRIVATE, err);
}

int64_t state_saved_at(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, DEVICE_FILE);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime * SECOND : 0;
}

int state_lock(const char *folder, int64_t timeout, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, LOCK_FILE);
    const int64_t deadline = clock_steady() + timeout;
    const int lock = open(path, O_CREAT | O_RDWR | O_CLOEXEC, FILE_PRIVATE);
    bool busy = false;
    while (lock >= 0) {
        if (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) == 0)
            return lock;
        busy = errno == EACCES || errno == EAGAIN;
        if (!busy || clock_steady() >= deadline)
            break;
        poll(NULL, 0, LOCK_INTERVAL);
    }
    if (busy) {
        error_set(err, ERROR_CONFLICT, "another sandbox-connect is replacing the certificate");
        error_set_next(err, "Let it finish, or end it.");
    } else {
        error_set(err, ERROR_FAILED, "cannot lock %s: %s", path, strerror(errno));
        error_set_next(err, "Check the folder and its permissions.");
    }
    state_unlock(&lock);
    return -1;
}

void state_unlock(const int *lock)
{
    if (*lock >= 0)
        close(*lock);
}

json_t *call_portal(const struct identity *identity, struct api_request request, struct error *err)
{
    json_t *reply = api_call_once(identity, request, err);
    if (!reply)
        skew_explain(identity, err);
    return reply;
}

char *skew_sentence(int64_t skew)
{
    if (llabs(skew) < HARMLESS_SKEW)
        return NULL;
    return xasprintf("This laptop's clock is %s %s the portal's. Check its date and time.",
                     clock_span_words(llabs(skew)).text, skew > 0 ? "ahead of" : "behind");
}

void skew_explain(const struct identity *identity, struct error *err)
{
    /* libcurl passes on OpenSSL's reason only in words. */
    const bool in_handshake =
        err->code == ERROR_PORTAL_UNTRUSTED &&
        (strstr(err->cause, "expired") || strstr(err->cause, "not yet valid"));
    if (!in_handshake && err->code != ERROR_CERTIFICATE_EXPIRED &&
        err->code != ERROR_CERTIFICATE_EARLY)
        return;

    /* After a failed handshake the portal cannot be verified. It is told nothing, and its answer
     * only chooses the words of an error. */
    const struct identity anonymous = {identity->portal,
                                       .authorities = in_handshake ? NULL : identity->authorities};
    AUTO_ERROR struct error unanswered = {0};
    AUTO_JSON json_t *reply =
        api_call_once(&anonymous, (struct api_request){.path = "/v1/authority"}, &unanswered);
    const int64_t portal_time = json_time(reply, "portal_time");
    AUTO_FREE char *sentence = portal_time ? skew_sentence(clock_now() - portal_time) : NULL;
    if (sentence)
        error_set_next(err, "%s\n%s", sentence, err->next ? err->next : "");
}

#include "portal/portal.h"

#include "api/model/email.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/shell.h"
#include "portal/audit/store.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/recovery_store.h"
#include "portal/backup/restore_store.h"
#include "portal/ca/cards.h"
#include "portal/ca/rotation.h"
#include "portal/dispatch/router.h"
#include "portal/features.h"
#include "portal/google/google.h"
#include "portal/staff/store.h"
#include "portal/vms/heartbeats.h"
#include "portal/webhook/webhook.h"

#define SETTINGS_FILE "portal.conf"
#define ADMIN_FOLDER "admin"

static const char *const parts[] = {PORTAL_STORE_FILE, SETTINGS_FILE, AUTHORITY_FOLDER,
                                    ADMIN_FOLDER, RECOVERY_PUBLIC_FILE};

static bool load(struct portal *portal, const char *folder, struct error *err)
{
    AUTO_FREE char *settings_path = path_join(folder, SETTINGS_FILE);
    portal->features = &portal_features;
    portal->router = router_new(portal_features.routes);
    portal->folder = xstrdup(folder);
    portal->keyring = keyring_new(folder);
    portal->store_path = path_join(folder, PORTAL_STORE_FILE);
    portal->run = secret_random(16);
    portal->heartbeats = heartbeats_new();
    const struct settings *settings = &portal->settings;
    if (!settings_load(&portal->settings, settings_path, err) ||
        !webhook_load_url(&portal->settings, folder, err))
        return false;
    if (!google_check_settings(settings, err) ||
        (google_is_on(&settings->google) && !(portal->google = google_open(settings, folder, err))))
        return false;
    if (*settings->oidc_issuer && !(portal->provider = provider_open(settings, folder, err)))
        return false;
    return !*settings->staff_ca_file ||
           (portal->cards = cards_load(folder, settings->staff_ca_file, err)) ||
           config_blame(err, settings->path, "staff_ca_file");
}

static bool load_keys(const struct portal *portal, struct error *err)
{
    struct store *store = store_open(portal->store_path, STORE_READ, err);
    const bool loaded = store && rotation_follow(portal, store, err);
    store_close(store);
    return loaded;
}

bool portal_open(struct portal *portal, const char *folder, struct error *err)
{
    if (!folder_is_empty(folder))
        return load(portal, folder, err) && load_keys(portal, err);
    AUTO_FREE char *quoted = shell_quote(folder);
    error_set(err, ERROR_FAILED, "there is no portal in %s", folder);
    return advise(err, "Make one with 'sandbox-portal init --dir %s --admin EMAIL'.", quoted);
}

void portal_close(struct portal *portal)
{
    router_free(portal->router);
    portal->router = NULL;
    provider_free(portal->provider);
    portal->provider = NULL;
    google_free(portal->google);
    portal->google = NULL;
    X509_STORE_free(portal->cards);
    portal->cards = NULL;
    settings_free(&portal->settings);
    keyring_free(portal->keyring);
    portal->keyring = NULL;
    string_release(&portal->folder);
    string_release(&portal->store_path);
    string_release(&portal->run);
    heartbeats_free(portal->heartbeats);
    portal->heartbeats = NULL;
}

struct issued portal_certify_admin(const struct portal *portal, EVP_PKEY *key, const char *id)
{
    return authority_issue(&portal_keys(portal)->issuing, key, HOLDER_ADMIN, id,
                           validity_from(clock_now(), portal->settings.staff_certificate_life));
}

static bool add_first_admin(const struct portal *portal, struct store *store, const char *folder,
                            const char *email, int64_t created, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_FREE char *id = holder_new_id(HOLDER_ADMIN);
    AUTO_ISSUED struct issued cert = portal_certify_admin(portal, key, id);
    AUTO_FREE char *fingerprint = cert_fingerprint(portal_keys(portal)->serving.cert);
    AUTO_FREE char *admin_folder = path_join(folder, ADMIN_FOLDER);
    const struct actor by = {.name = "portal"};
    const struct new_admin admin = {id, email, {1U << ROLE_ADMIN}, .cert_expires = cert.expires};

    AUTO_KEY EVP_PKEY *recovery_key =
        folder_create(admin_folder, err)
            ? recovery_key_create(folder, RECOVERY_FIRST_PRIVATE_FILE, err)
            : NULL;
    if (!recovery_key || !store_begin(store, err))
        return false;
    const struct recovery_key_id recovery_id = recovery_key_id(recovery_key);
    store_set_now(store, created);
    return store_record(store, &by,
                        (struct event_draft){EVENT_PORTAL_CREATED, .target = "portal",
                                             .detail = json_pack("{ssss}", "authority", fingerprint,
                                                                 "recovery_key", recovery_id.text)},
                        err) &&
           store_set_first_recovery_key(store, recovery_id.text, err) &&
           store_add_admin(store, &by, &admin, err) && store_commit(store, err) &&
           file_write_in(admin_folder, "key.pem", key_pem, FILE_PRIVATE, err) &&
           file_write_in(admin_folder, "cert.pem", cert.pem, FILE_PUBLIC, err) &&
           file_write_in(admin_folder, "ca.pem", portal_keys(portal)->bundle, FILE_PUBLIC, err);
}

static bool create_parts(const char *folder, const char *email, const char *settings,
                         const char *chain, int64_t created, struct error *err)
{
    AUTO_FREE char *template = config_template(settings_keys);
    AUTO_FREE char *text = xasprintf("%s\n%s", template, settings);
    AUTO_PORTAL struct portal portal = {0};
    if (!file_write_in(folder, SETTINGS_FILE, text, FILE_PRIVATE, err) ||
        !load(&portal, folder, err) || !rotation_create_first(&portal, chain, err) ||
        !keyring_follow(portal.keyring, (struct rotation){0}, err))
        return false;
    struct store *store = store_open(portal.store_path, STORE_CREATE, err);
    const bool added = store && add_first_admin(&portal, store, folder, email, created, err);
    store_close(store);
    if (added)
        keyring_remove_spent(portal.keyring);
    return added;
}

static bool create(const char *folder, const char *admin_email, const char *settings,
                   const char *chain, int64_t created, struct error *err)
{
    AUTO_FREE char *email = email_normalise(admin_email, err);
    if (!email || !folder_create(folder, err))
        return false;
    for (size_t i = 0; i < COUNT(parts); i++) {
        AUTO_FREE char *path = path_join(folder, parts[i]);
        if (file_exists(path)) {
            error_set(err, ERROR_CONFLICT, "%s already exists", path);
            return advise(err, "Nothing was changed. Serve that portal, or choose another --dir.");
        }
    }
    if (create_parts(folder, email, settings, chain, created, err))
        return true;
    for (size_t i = 0; i < COUNT(parts); i++) {
        AUTO_FREE char *path = path_join(folder, parts[i]);
        folder_remove(path);
    }
    return false;
}

bool portal_create(const char *folder, const char *admin_email, const char *settings,
                   const char *chain, struct error *err)
{
    return create(folder, admin_email, settings, chain, clock_now(), err);
}

bool portal_create_dated(const char *folder, const char *admin_email, const char *settings,
                         int64_t created, struct error *err)
{
    return create(folder, admin_email, settings, NULL, created, err);
}

char *portal_recover_admin(const struct portal *portal, const char *admin_email, const char *csr,
                           struct error *err)
{
    AUTO_FREE char *email = email_normalise(admin_email, err);
    AUTO_KEY EVP_PKEY *key = email ? csr_public_key(csr, err) : NULL;
    struct store *store = key ? store_open(portal->store_path, STORE_WRITE, err) : NULL;
    if (!store)
        return NULL;
    AUTO_FREE char *id = holder_new_id(HOLDER_ADMIN);
    AUTO_ISSUED struct issued cert = portal_certify_admin(portal, key, id);
    const struct new_admin admin = {
        id, email, {1U << ROLE_ADMIN}, .cert_expires = cert.expires, .recovered = true};
    const bool added = store_begin(store, err) && store_check_not_waiting(store, err) &&
                       store_add_admin(store, &(struct actor){.name = "portal"}, &admin, err) &&
                       store_commit(store, err);
    store_close(store);
    return added ? string_take(&cert.pem) : NULL;
}

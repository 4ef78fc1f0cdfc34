#include "portal/backup/recovery_key.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "portal/backup/recovery_store.h"

#include <dirent.h>
#include <fnmatch.h>
#include <openssl/pem.h>

/* People leave and safes are cleared out, so an old proof says little. */
#define PROOF_LIFE (365 * DAY)

#define PROVE "'sandbox-admin recovery-key prove FILE'"

bool recovery_key_load(const char *folder, EVP_PKEY **key, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, RECOVERY_PUBLIC_FILE);
    *key = NULL;
    if (!file_exists(path) || (*key = recovery_key_read_public(path, err)))
        return true;
    err->code = ERROR_FAILED;
    return advise(err, "Put the recovery key's public half back there, or run 'sandbox-portal "
                       "replace-recovery-key'.");
}

bool recovery_key_install(const char *folder, const EVP_PKEY *key, struct error *err)
{
    BIO *output = BIO_new(BIO_s_mem());
    char *bytes = NULL;
    if (!output || PEM_write_bio_PUBKEY(output, key) != 1)
        fatal("cannot write PEM: %s", pki_failure());
    const long length = BIO_get_mem_data(output, &bytes);
    AUTO_FREE char *pem = xstrndup(bytes, (size_t)length);
    BIO_free(output);
    return file_write_in(folder, RECOVERY_PUBLIC_FILE, pem, FILE_PRIVATE, err);
}

EVP_PKEY *recovery_key_create(const char *folder, const char *private_name, struct error *err)
{
    EVP_PKEY *key = key_generate();
    AUTO_WIPE char *pem = key_to_pem(key);
    AUTO_FREE char *own_name = xasprintf("recovery-key-%s.pem", recovery_key_id(key).text);
    if (file_write_in(folder, private_name ? private_name : own_name, pem, FILE_PRIVATE, err) &&
        recovery_key_install(folder, key, err))
        return key;
    EVP_PKEY_free(key);
    return NULL;
}

bool recovery_key_is_private_file(const char *name)
{
    return text_equal(name, RECOVERY_FIRST_PRIVATE_FILE) ||
           fnmatch("recovery-key*.pem", name, FNM_PATHNAME) == 0;
}

char *recovery_key_private_files(const char *folder)
{
    struct buf names = {0};
    AUTO_FREE char *first = path_join(folder, RECOVERY_FIRST_PRIVATE_FILE);
    if (file_exists(first))
        buf_add(&names, RECOVERY_FIRST_PRIVATE_FILE);
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (recovery_key_is_private_file(entry->d_name))
            buf_join(&names, ", ", entry->d_name);
    if (entries)
        closedir(entries);
    return buf_take(&names);
}

static enum condition_status check_proof(struct condition *condition, const char *id)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *record = store_recovery_key(condition->store, &err);
    if (!record)
        return condition_unknown(condition, &err);
    const int64_t now = store_now(condition->store);
    const int64_t proved =
        text_equal(json_text(record, "id"), id) ? json_time(record, "proved") : 0;
    /* A restore brings back the key of the backup's day, which may have been replaced since. */
    const bool restored = !text_equal(json_text(record, "epoch"), store_epoch(condition->store));
    if (!proved || restored) {
        buf_printf(&condition->detail, "nobody has proved%s that they hold key %s",
                   proved ? " since the restore" : "", id);
    } else {
        buf_printf(&condition->detail, "%s proved %s that they hold key %s",
                   json_text(record, "by"), clock_relative(LESSER(proved, now), now).text, id);
        if (now - proved < PROOF_LIFE)
            return CONDITION_OK;
    }
    buf_add(&condition->fix,
            "No backup can be restored without it. Whoever keeps it must run " PROVE
            ". If it is lost, run 'sandbox-portal replace-recovery-key' and make "
            "a new backup.");
    return CONDITION_WARNING;
}

enum condition_status check_recovery_key(struct condition *condition)
{
    const char *folder = condition->portal->folder;
    AUTO_ERROR struct error err = {0};
    AUTO_KEY EVP_PKEY *key = NULL;
    if (!recovery_key_load(folder, &key, &err)) {
        buf_printf(&condition->detail, "no backup can be made: %s", err.cause);
        buf_add(&condition->fix, err.next);
        return CONDITION_FAILED;
    }
    if (!key) {
        buf_add(&condition->detail, "the portal has none yet, and backups are encrypted to one");
        buf_add(&condition->fix, "On the portal's host, run 'sandbox-portal replace-recovery-key'. "
                                 "Otherwise the next backup makes one.");
        return CONDITION_WARNING;
    }
    AUTO_FREE char *on_host = recovery_key_private_files(folder);
    if (!*on_host)
        return check_proof(condition, recovery_key_id(key).text);
    buf_add(&condition->detail,
            "it is still on the portal's host, so losing the host loses every backup");
    buf_printf(&condition->fix,
               "Move %s from the portal's folder to a safe place. Then run " PROVE ".", on_host);
    return CONDITION_WARNING;
}

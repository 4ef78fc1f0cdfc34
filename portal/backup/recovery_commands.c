/* The subcommands that replace the recovery key, and that take a backup's encryption off. */
#include "base/file.h"
#include "base/text.h"
#include "portal/backup/backup_file.h"
#include "portal/backup/commands.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/recovery_store.h"
#include "portal/host.h"

const struct option_spec host_recovery_key_file = {
    "recovery-key", .value = "FILE", .help = "its private half, in PEM; - is standard input"};
const struct option_spec host_public_key = {
    "public-key", .value = "FILE", .help = "the public half of a P-256 key made elsewhere"};
const struct option_spec host_output = {"output", .value = "FILE",
                                        .help = "the new file, which holds the keys in the clear"};

bool read_recovery_key_option(const struct arguments *arguments, EVP_PKEY **key, struct error *err)
{
    const char *path = arguments_value(arguments, &host_recovery_key_file);
    *key = path ? recovery_key_read_private(path, err) : NULL;
    return !path || *key;
}

static void describe_replacement(const char *folder, const EVP_PKEY *key, const EVP_PKEY *old)
{
    host_say("New backups are encrypted to recovery key %s.", recovery_key_id(key).text);
    if (old && EVP_PKEY_eq(key, old) != 1)
        host_say("Earlier ones still need key %s, so keep that for as long as you keep them.",
                 recovery_key_id(old).text);
    AUTO_FREE char *on_host = recovery_key_private_files(folder);
    puts("");
    if (*on_host)
        host_say("Move %s from %s to a safe place on another machine.", on_host, folder);
    host_say("Prove that you hold the key with 'sandbox-admin recovery-key prove FILE', and then "
             "make a new backup.");
}

/* The file is written inside the transaction, so that a store that cannot record the change leaves
 * the old key in use. If the commit alone fails, the next backup records the new key. */
bool run_replace_recovery_key(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    const char *path = arguments_value(arguments, &host_public_key);
    AUTO_KEY EVP_PKEY *key = folder && path ? recovery_key_read_public(path, err) : NULL;
    AUTO_HOST struct host host = {0};
    if (!folder || (path && !key) || !host_open(&host, folder, err) ||
        !host_open_store(&host, err) || !store_begin(host.store, err))
        return false;
    AUTO_KEY EVP_PKEY *old = NULL;
    AUTO_ERROR struct error unreadable = {0};
    recovery_key_load(folder, &old, &unreadable);
    if (!(key ? recovery_key_install(folder, key, err)
              : (key = recovery_key_create(folder, NULL, err)) != NULL))
        return false;
    if (!store_note_recovery_key(host.store, &host.actor, recovery_key_id(key).text, err) ||
        !store_commit(host.store, err)) {
        error_prefix(err, "the key was replaced, but the audit log will say so only at the next "
                          "backup");
        return false;
    }
    describe_replacement(folder, key, old);
    return true;
}

bool run_decrypt_backup(const struct arguments *arguments, struct error *err)
{
    const char *path = arguments_require(arguments, &host_file, err);
    const char *output = path ? arguments_require(arguments, &host_output, err) : NULL;
    AUTO_KEY EVP_PKEY *key = NULL;
    AUTO_TEMPORARY_FILE struct temporary_file temporary = {0};
    if (!output || !read_recovery_key_option(arguments, &key, err) ||
        !temporary_file_open(&temporary, output, arguments_value(arguments, &host_dir), err) ||
        !backup_file_decrypt(path, key, &temporary, err) ||
        !temporary_file_publish(&temporary, err))
        return false;
    host_say("Wrote %s. It holds the portal's private keys in the clear, so delete it after use.",
             output);
    return true;
}

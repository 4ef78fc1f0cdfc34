/* The subcommands that keep a portal's data and bring it back. Each prints what it did. */
#pragma once

#include "base/crypto/pki.h"
#include "base/json.h"
#include "base/options.h"

extern const struct option_spec host_file, host_altered_log, host_unsigned;
extern const struct option_spec host_reason, host_before;
extern const struct option_spec host_recovery_key_file, host_public_key, host_output;

bool run_backup(const struct arguments *arguments, struct error *err);
bool run_restore(const struct arguments *arguments, struct error *err);
bool run_replay(const struct arguments *arguments, struct error *err);
bool run_accept_risk(const struct arguments *arguments, struct error *err);
bool run_archive(const struct arguments *arguments, struct error *err);
bool run_replace_recovery_key(const struct arguments *arguments, struct error *err);
bool run_decrypt_backup(const struct arguments *arguments, struct error *err);

/* Sets *key, which the caller frees, to what --recovery-key names, or to NULL without that. */
bool read_recovery_key_option(const struct arguments *arguments, EVP_PKEY **key, struct error *err);

/* Checks a copy of a store, and adds what it finds to the manifest. A restore does the same, so it
 * takes any backup that succeeded. */
bool backup_examine(const char *store_path, const struct arguments *arguments, json_t *manifest,
                    struct error *err);

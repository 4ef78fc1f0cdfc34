/* The recovery key's files in a portal's folder. Only the public half belongs there. A private half
 * that was made on the host waits there until someone moves it away. The portal never deletes one,
 * because it may be the only way to open a backup. */
#pragma once

#include "api/model/recovery_key.h"
#include "portal/overview/conditions.h"

#define RECOVERY_PUBLIC_FILE "recovery-public.pem"
#define RECOVERY_FIRST_PRIVATE_FILE "admin/recovery-key.pem"

/* Sets *key, which the caller frees, to the public half, or to NULL if the portal has none yet. */
bool recovery_key_load(const char *folder, EVP_PKEY **key, struct error *err);

/* Has later backups encrypted to this key. */
bool recovery_key_install(const char *folder, const EVP_PKEY *key, struct error *err);

/* Makes a key, saves its private half, and then installs it. With NULL for `private_name`, that
 * file is named after the key. The caller frees the result. */
EVP_PKEY *recovery_key_create(const char *folder, const char *private_name, struct error *err);

/* Whether a path within the folder is one under which a private half is saved. */
bool recovery_key_is_private_file(const char *name);

/* The paths, within the folder, of the private halves that are still there, joined by commas. The
 * caller frees the result. */
char *recovery_key_private_files(const char *folder);

/* Whether anyone is known to be able to open a backup once the host is lost. */
condition_check check_recovery_key;

/* sandbox-portal's commands, as an operator runs them on the portal's host. The site owns every
 * text that is returned. */
#pragma once

#include "tests/support/admin.h"
#include "tests/support/staff.h"

/* On the site's portal. Fails the test on any other exit code. Returns both streams, with each line
 * break as a space, since the output is wrapped. */
#define HOST(site, code, ...)                                                                      \
    host_run(site, code, WORDS("sandbox-portal", "--dir", (site)->portal_folder, __VA_ARGS__))

/* SAYS, signed in as the caller. */
#define SAYS_AS(caller, code, ...)                                                                 \
    SAYS_IN((caller)->site, admin_settings(caller).variables, code, __VA_ARGS__)

const char *host_run(struct site *site, int exit_code, const char *const *argv);

/* Each returns the path of a new file in the site's folder. */
const char *host_backup(struct site *site, const char *name);
const char *host_export(struct site *site, const char *name, const char *filter);

/* The path of the private recovery key that the site's portal began with. The first call moves it
 * out of the portal's folder, as an operator would. */
const char *host_recovery_key(struct site *site);

/* Proves, as the site's admin, that this key is held, after which nothing asks for it. */
void host_prove_recovery_key(struct site *site);

/* Writes the backup without its encryption, under that name, and returns the path. */
const char *host_decrypt(struct site *site, const char *backup, const char *name);

/* Loses the portal and its folder, and serves the backup in its place. */
void host_restore(struct site *site, const char *backup);

/* The checksum and name of each file in the folder, but for SQLite's shared memory. */
const char *host_checksums(struct site *site, const char *folder);

/* The user's own job that renews the certificate: a systemd timer, or a launchd agent. It looks
 * every hour and renews when that is due, so a laptop that slept or was offline soon catches up. */
#pragma once

#include "base/error.h"

/* `system` is as uname names it. The job runs `program` on `folder`; both paths are absolute.
 * Installing again replaces the job. Each prints the files that it touches. */
bool schedule_install(const char *system, const char *program, const char *folder,
                      struct error *err);
bool schedule_uninstall(const char *system, struct error *err);

/* The path of sandbox-connect, or its bare name if it cannot be found. The caller frees it. */
char *schedule_find_program(void);

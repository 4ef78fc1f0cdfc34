/* The files by which systemd, cron and at start an account's work later, also after a reboot. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

#include <sys/types.h>

/* In the agent's folder. */
#define SCHEDULES_FOLDER "scheduled-work"

/* Moves the account's lingering mark, crontab and at jobs into SCHEDULES_FOLDER, and adds the path
 * that each had to `moved`. */
bool schedules_set_aside(const char *account, uid_t uid, const char *agent_folder,
                         struct strlist *moved, struct error *err);

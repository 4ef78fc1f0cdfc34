/* The account that sessions run as, and the account files that sshd sees in place of the host's. */
#pragma once

#include "agent/settings.h"

#include <sys/types.h>

#define AUTO_ACCOUNT AUTO(account_free)
#define CONTAINER_ACCOUNT "sandbox"

enum {
    SEPARATION_UID = 60999 /* if the agent is root, sshd runs as this until a login is done */
};

struct account {
    char *name;
    uid_t uid;
    gid_t gid;
    char *home; /* as a session sees it */
    char *shell;
    bool has_agent_home; /* it is the one in the agent's folder */
};

/* Never gives root. Call account_free whatever the result. */
bool account_find(struct account *account, const struct agent_settings *settings,
                  struct error *err);
void account_free(struct account *account);

/* The user id that account_prepare last wrote for the settings' account, which needs no look-up.
 * False if there is none. */
bool account_recorded_uid(const struct agent_settings *settings, uid_t *uid);

/* Writes passwd, group and shadow into sshd's folder, and makes the folders that it borrows. */
bool account_prepare(const struct account *account, const struct agent_settings *settings,
                     struct error *err);

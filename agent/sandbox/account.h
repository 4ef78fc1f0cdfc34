/* The account that sessions run as, and the account files that sshd sees in place of the host's. */
#pragma once

#include "agent/settings.h"

#include <sys/types.h>

#define AUTO_ACCOUNT AUTO(account_free)

/* The end of a passwd line for an account that cannot log in. */
#define NO_LOGIN "/nonexistent:/usr/sbin/nologin\n"

enum {
    SEPARATION_UID = 60999 /* if the agent is root, sshd runs as this until a login is done */
};

struct account {
    char *name;
    uid_t uid;
    gid_t gid;
    char *home; /* as a session sees it */
    char *shell;
    bool has_agent_home; /* its home is the one in the agent's folder */
};

void account_free(struct account *account);

const char *account_default_shell(void);

/* Writes passwd, group and shadow into sshd's folder, and creates the account's folders in the
 * agent's. `other_users` holds the other lines of passwd, and `groups` all the lines of group. */
bool account_prepare(const struct account *account, const struct agent_settings *settings,
                     const char *other_users, const char *groups, struct error *err);

/* Creates a folder of that name in the agent's, and makes the account its owner. */
bool account_give_folder(const struct account *account, const struct agent_settings *settings,
                         const char *name, struct error *err);

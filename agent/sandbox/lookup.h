/* Finding a sandbox's programs and account. It is done on a thread, because the user database may
 * be on the network, and a home or a folder of the PATH may be on a mount that hangs. */
#pragma once

#include "agent/kinds/kind.h"
#include "agent/process/offload.h"
#include "agent/sandbox/account.h"
#include "agent/settings.h"

/* Absolute paths on the host. */
struct programs {
    char *bwrap;
    char *agent;
    char *sshd;
    char *sshd_session; /* these two are NULL if this OpenSSH does not have them */
    char *sshd_auth;
    char *sftp_server;
};

/* Call programs_free whatever the result. */
bool programs_find(struct programs *programs, const struct agent_settings *settings,
                   struct error *err);
void programs_free(struct programs *programs);

/* The caller sets the first three. */
struct lookup {
    struct loop *loop;
    void (*progressed)(void *context); /* it has ended, or is late */
    void *context;

    struct offload finding;
    struct lookup_result *result;
};

/* Starts a look-up, unless one is under way. When it has ended, this moves the results to
 * `programs` and `account`, which must be empty. The call after that starts a new look-up. */
enum progress lookup_advance(struct lookup *lookup, const struct agent_settings *settings,
                             struct programs *programs, struct account *account, struct error *err);
void lookup_cancel(struct lookup *lookup);

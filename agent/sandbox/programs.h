/* Finding the programs that a sandbox is made of. */
#pragma once

#include "agent/settings.h"

/* Absolute paths on the host. */
struct programs {
    char *bwrap;
    char *agent;
    char *sshd;
    char *sshd_session; /* these two are NULL but for a release that splits sshd so */
    char *sshd_auth;
    char *sftp_server;
};

/* Call programs_free whatever the result. */
bool programs_find(struct programs *programs, const struct agent_settings *settings,
                   struct error *err);
void programs_free(struct programs *programs);

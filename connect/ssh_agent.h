/* An ssh-agent that signs once, with one key, for one ssh process. The key is never in a file. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <openssl/types.h>
#include <sys/types.h>

struct ssh_agent {
    EVP_PKEY *key;
    const char *certificate;
    const char *socket_path;
    const char *folder; /* optional: made for the socket, and removed with it */
    int lock;           /* optional (-1): a descriptor that is closed once the socket is gone */
    pid_t ssh_pid;      /* the ssh process */
};

/* Listens, and leaves a child process to serve the first caller. The child removes the socket when
 * that caller comes, and exits when the caller disconnects or the ssh process ends. */
bool ssh_agent_start(const struct ssh_agent *agent, struct error *err);

/* Consumes one request, and adds the reply. True once it has signed, after which the agent exits.
 */
bool ssh_agent_answer(const struct ssh_agent *agent, struct buf *request, struct buf *reply);

/* Lends one key to one ssh, over the ssh-agent protocol, so that the key is never in a file. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <openssl/types.h>
#include <sys/types.h>

struct loan {
    EVP_PKEY *key;
    const char *certificate;
    const char *socket_path;
    const char *folder; /* optional: made for the socket, and removed with it */
    int lock;           /* optional (-1): a descriptor that is closed once the socket is gone */
    pid_t borrower;     /* the ssh process */
};

/* Listens, and leaves a child process to serve the first caller. The child removes the socket when
 * that caller comes, and ends when it leaves or the borrower does. */
bool keyholder_start(const struct loan *loan, struct error *err);

/* Uses up one request, and adds the reply. True once it has signed, which ends the loan. */
bool keyholder_answer(const struct loan *loan, struct buf *request, struct buf *reply);

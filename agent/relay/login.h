/* Reading who logged in from sshd's log.
 *
 * sshd does not escape newlines in what it logs to standard error, so a user name can forge a line.
 * The log therefore comes over a SOCK_SEQPACKET socket, which keeps messages apart. A client can
 * influence the rest of a message, but never its start. */
#pragma once

#include <stdbool.h>

enum login_event {
    LOGIN_NOTHING,
    LOGIN_ACCEPTED,
    LOGIN_REFUSED,    /* a certificate from a trusted authority, for no principal that is allowed */
    LOGIN_UNREADABLE, /* someone was let in, but the message does not say which device */
};

/* One for each connection, zero-initialised. The strings are set by the middle two events. */
struct login {
    char *device;
    char *serial;
    bool lacked_principal;
};

/* Takes one whole message, without its line end. */
enum login_event login_read(struct login *login, const char *account, const char *message);
void login_free(struct login *login);

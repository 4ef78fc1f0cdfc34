/* What sshd runs, inside the sandbox and as its user, in place of every shell and command. */
#pragma once

#include "base/error.h"

enum transfer {
    TRANSFER_NONE, /* not a file transfer, as far as can be told */
    TRANSFER_SFTP,
    TRANSFER_UPLOAD,
    TRANSFER_DOWNLOAD,
};

/* Recognises the commands that sftp, scp and rsync send. */
enum transfer transfer_of_command(const char *command);

/* Becomes the shell or command that was asked for, if the policy allows it. Returns only false. */
bool session_run(const char *device, struct error *err);

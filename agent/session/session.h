/* The start of every shell and command, inside the sandbox and as its user. sshd runs even a forced
 * command through the account's shell, and bash would first read ~/.bashrc. So the account's login
 * shell is this program, which checks the transfer policy and then becomes the real shell. */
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

/* True if this process was started as a sandbox account's login shell. */
bool session_is_login_shell(void);

/* Takes a shell's arguments. Runs what the laptop asked for, if the policy allows it. */
bool session_run(int argc, char *const *argv, struct error *err);

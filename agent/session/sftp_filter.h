/* Applies the transfer policy to an SFTP session. A client empties its local file as soon as the
 * remote one has opened, so a download must be refused at the open, which sftp-server cannot do. */
#pragma once

#include "base/error.h"

enum transfer_policy {
    TRANSFER_POLICY_OFF,
    TRANSFER_POLICY_UPLOAD,
    TRANSFER_POLICY_BOTH,
};

/* Serves SFTP on standard input and output, under a policy other than "both", until the client
 * leaves. A refused request gets the status "permission denied", with `why` as its message. */
bool sftp_filter_serve(const char *server, enum transfer_policy policy, const char *why,
                       struct error *err);

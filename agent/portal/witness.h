/* The agent as a witness of what the portal has forbidden. It keeps the portal's latest signed
 * statement, and shows it to a portal that may have lost its recent past. */
#pragma once

#include "agent/portal/spool.h"

/* What to send as a request's `witness`: the statement, or an empty object. The caller owns it. */
json_t *witness_to_show(const struct spool *spool);

/* Saves the reply's statement and blocks. If the portal has lost a laptop's block, the reply is
 * changed so that the laptop is not allowed. */
void witness_take_reply(struct spool *spool, json_t *reply);

/* Remembers that the portal has revoked this VM, so that it can be told if it forgets. */
void witness_note_revoked(struct spool *spool);

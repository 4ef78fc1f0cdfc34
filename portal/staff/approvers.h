/* Whoever has a lost laptop may have its owner's staff key too, so staff do not vouch for their own
 * next laptop. The exception is one who is alone, and would otherwise be locked out. */
#pragma once

#include "portal/dispatch/call.h"

/* Before approving an enrollment of that person's. */
bool approvers_check_approval(const struct call *call, const char *email, struct error *err);

/* Before inviting them. It is held to the same rule if a sign-in would need an approval. */
bool approvers_check_invite(const struct call *call, const char *email, struct error *err);

/* The rules of enrollment that apply only to staff. */
#pragma once

#include "portal/enrollment/attempt.h"

/* Signing in is never enough for a staff certificate, because a thief may have the browser's saved
 * password. It also takes a one-time grant, or the key of a record that is not revoked. */

/* Gives up on the attempt unless its person has a role to collect. */
bool login_check(struct call *call, const struct enrollment *attempt, struct error *err);

/* Checks that again, and replies with the certificate. */
bool login_issue(struct call *call, const struct enrollment *attempt, struct error *err);

/* Staff may not approve their own next laptop, because whoever has the lost one may have their
 * staff key too. The exception is someone with no colleague, who would otherwise be locked out. */

/* Before approving an enrollment of that person's. */
bool approvers_check_approval(const struct call *call, const char *email, struct error *err);

/* Before inviting them. It is held to the same rule if a sign-in would need an approval. */
bool approvers_check_invite(const struct call *call, const char *email, struct error *err);

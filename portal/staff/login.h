/* Where a sign-in for a staff certificate differs from a laptop's. For this folder only.
 *
 * A thief may have the browser's saved password, so signing in is never enough: it takes a grant,
 * which works once, or the key of a record that is not revoked. */
#pragma once

#include "portal/enrollment/attempt.h"

/* Gives up on the attempt unless its person has a role to collect. */
bool login_check(struct call *call, const struct enrollment *attempt, struct error *err);

/* Checks that again, and replies with the certificate. */
bool login_issue(struct call *call, const struct enrollment *attempt, struct error *err);

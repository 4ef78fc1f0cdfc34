/* What the handlers of an enrollment share. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/enrollment/store.h"

#define START_AGAIN "Run the same command again."

/* Fails the request with the error that `err` holds, and keeps the attempt as failed for that
 * cause, for helpdesk to read. */
bool attempt_give_up(struct call *call, const struct enrollment *attempt, struct error *err);

/* Fails, saying how it ended, unless the attempt is still open. */
bool attempt_check_open(const struct enrollment *attempt, struct error *err);

/* Gives up on the attempt unless its person is an active user or may become one. */
bool attempt_check_person(struct call *call, const struct enrollment *attempt, bool *is_user,
                          struct error *err);

/* Seconds by which the body's `clock` is ahead of the portal's; 0 if it has none. */
int64_t call_clock_skew(const struct call *call);

/* The one gate. Every request passes it, in the transaction that its handler runs in, so a
 * revocation bites on connections that are already open and on changes already queued. */
#pragma once

#include "portal/dispatch/call.h"

/* Checks chain, kind, dates, the holder's status and the role, in that order. */
bool gate_admit(struct call *call, struct error *err);

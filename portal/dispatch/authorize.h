/* Every request is authorized in the transaction that its handler runs in. A revocation therefore
 * also applies to connections that are already open, and to changes that are already queued. */
#pragma once

#include "portal/dispatch/call.h"

/* Checks chain, kind, dates, the holder's status and the role, in that order. */
bool authorize(struct call *call, struct error *err);

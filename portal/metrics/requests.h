/* This process's requests, by route. For the loop's thread only. */
#pragma once

#include "portal/dispatch/call.h"

/* Counts one that is being answered, and logs it at the debug level. */
void requests_count(const struct call *call, int status);

void requests_describe(const struct router *router, struct buf *out);

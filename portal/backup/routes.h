/* What a restored portal allows while it waits for `replay` or `accept-risk`. */
#pragma once

#include "portal/dispatch/call.h"

/* While it waits, staff may look and take access away. All else is refused. */
bool restored_admit(const struct call *call, struct error *err);

/* While it waits, gives the reply `waiting`: {detail, fix}. */
bool restored_describe(const struct call *call, struct error *err);

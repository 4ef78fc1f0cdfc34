/* The outlet's own process, which reads all that a sandbox sends to the agent. It holds no key and
 * no privilege, and however busy it is kept, the agent's loop is not. */
#pragma once

#include "base/error.h"

enum {
    OUTLET_MOST_CALLERS = 256 /* more wait at the door */
};

/* Serves until the agent goes. Returns only false, if it was not started by one. */
bool outlet_serve(struct error *err);

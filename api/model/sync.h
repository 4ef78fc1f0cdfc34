/* What an agent and the portal must agree on about the long poll. */
#pragma once

#include <stdint.h>

/* The longest that the portal holds a sync that names this lease. */
int64_t sync_longest_hold(int64_t lease);

/* How long an agent waits for the portal, and before it tries again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialised means that the latest request was answered. */
struct backoff {
    int64_t span;
};

/* For a request that the portal may hold, or one that it answers at once. */
int64_t backoff_request_timeout(int64_t lease, bool may_be_held);

/* How long to wait after a failed request. */
int64_t backoff_after_failure(struct backoff *backoff);

/* A portal that restarts has every agent to greet, and can do only some hundreds a second. So those
 * that nobody is waiting on leave room for the rest, and wait this long: a random part of the
 * spread that the portal has named for a fleet of its size. */
int64_t backoff_when_idle(int64_t spread);

/* The timeouts and retry delays of the agent's requests to the portal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialised means that the latest request was answered. */
struct backoff {
    int64_t span;
};

/* `may_be_held` is true for a long poll, and false for a request that is answered at once. */
int64_t backoff_request_timeout(int64_t lease, bool may_be_held);

/* How long to wait after a failed request. */
int64_t backoff_after_failure(struct backoff *backoff);

/* The delay before an idle agent reconnects. A restarted portal can accept only a few hundred
 * agents a second, so idle ones let the busy ones go first. `spread` is the longest delay, which
 * the portal chooses from the size of the fleet. */
int64_t backoff_when_idle(int64_t spread);

#include "agent/portal/backoff.h"

#include "api/model/sync.h"
#include "base/alloc.h"
#include "base/clock.h"

#include <openssl/rand.h>

#define ANSWER_TIMEOUT (5 * SECOND)
#define FIRST_RETRY (SECOND / 20)
#define LONGEST_RETRY SECOND
#define LONGEST_SPREAD MINUTE

/* A connection that died silently must time out while the lease still has time for a retry. */
int64_t backoff_request_timeout(int64_t lease, bool may_be_held)
{
    if (!may_be_held)
        return ANSWER_TIMEOUT;
    return sync_longest_hold(lease) + (lease ? LESSER(lease / 4, ANSWER_TIMEOUT) : ANSWER_TIMEOUT);
}

static int64_t random_between(int64_t least, int64_t most)
{
    uint32_t random = 0;
    RAND_bytes((unsigned char *)&random, sizeof random);
    return least + random % (most - least + 1);
}

int64_t backoff_after_failure(struct backoff *backoff)
{
    backoff->span = LESSER(GREATER(2 * backoff->span, FIRST_RETRY), LONGEST_RETRY);
    return random_between(backoff->span / 2, backoff->span);
}

int64_t backoff_when_idle(int64_t spread)
{
    const int64_t most = LESSER(GREATER(spread, 0), LONGEST_SPREAD);
    return random_between(most / 10, most);
}

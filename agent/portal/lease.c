#include "agent/portal/lease.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <time.h>

int64_t lease_clock(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        fatal("cannot read the clock");
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

void lease_grant(struct lease *lease, int64_t sent, int64_t length)
{
    /* Ignore a reply that arrives out of order: it may carry a longer lease from before the portal
     * restarted. */
    if (!lease->granted || sent >= lease->from)
        *lease = (struct lease){.granted = true, .from = sent, .length = length};
}

bool lease_lasts(const struct lease *lease, int64_t span)
{
    return lease->granted &&
           (lease->length == 0 || lease_clock() + span < lease->from + lease->length);
}

bool lease_holds(const struct lease *lease)
{
    return lease_lasts(lease, 0);
}

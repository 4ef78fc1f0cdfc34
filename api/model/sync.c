#include "api/model/sync.h"

#include "base/alloc.h"
#include "base/clock.h"

#define LONGEST_HOLD (10 * SECOND)

int64_t sync_longest_hold(int64_t lease)
{
    return lease ? LESSER(lease / 3, LONGEST_HOLD) : LONGEST_HOLD;
}
